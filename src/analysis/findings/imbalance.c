/* One finding for each imbalance: who waits because of which code, and what even work would save.
 */
#include "analysis/findings/culprit_group.h"

/* What a tally by location would take of the run if all shared it evenly. */
static double spread_over(const struct inquiry *inquiry, const struct tally *seconds,
			  size_t sharers)
{
	double sum = 0;

	vector_each(entry, &seconds->entries)
		sum += entry->sum * job_turns(inquiry, entry->key);
	return sum / sharers;
}

/*
 * The excess over the mean that is left with a core for everyone. If the culprit moves, the totals
 * are even and only the critical path shows it; all time without a core may be on that path.
 */
static double uneven_work(const struct inquiry *inquiry, const struct culprit *culprit,
			  size_t sharers)
{
	double without_core = culprit->time - culprit->work.total;
	double longest = jobs_longest(&inquiry->jobs, &culprit->work);

	return MAX(longest, culprit->on_critical_path - without_core) -
	       spread_over(inquiry, &culprit->work, sharers);
}

/* While a master waits outside its teams, its workers lose that time too. */
static double threads_per_waiter(const struct inquiry *inquiry, const struct culprit *culprit)
{
	double lost = 0;

	vector_each(site, &culprit->sites.entries)
		lost += site->sum * (1 + inquiry->idle_workers[site->key]);
	return lost / culprit->sites.total;
}

static size_t sharers_of(const struct inquiry *inquiry, const struct culprit_group *group)
{
	const struct location *locations = inquiry->result->locations.items;
	const struct location *waiter = &locations[tally_largest(&group->waiters).key];
	const struct location *awaited = &locations[tally_largest(&group->awaited).key];

	return inquiry->idle_workers || waiter->thread || waiter->rank == awaited->rank
		       ? inquiry->threads
		       : inquiry->ranks;
}

/*
 * Work that is spread evenly takes the waiting out of the time of all who share the work, so the
 * run gets shorter by the waiting per sharer. It cannot lose more than the code adds to it.
 * Where cores are short, only what is uneven in time on a core is the code's doing.
 */
static double saving_of(const struct inquiry *inquiry, const struct culprit_group *group)
{
	size_t sharers = sharers_of(inquiry, group);
	bool has_path = has_whole_path(inquiry);
	double saving = 0;

	vector_each(item, &group->culprits) {
		const struct culprit *culprit = *item;
		double part = spread_over(inquiry, &culprit->causes, sharers);
		if (inquiry->idle_workers)
			part *= threads_per_waiter(inquiry, culprit);
		if (has_path && culprit->node)
			part = MIN(part, culprit->on_critical_path);
		if (inquiry->short_of_cores)
			part = MIN(part, uneven_work(inquiry, culprit, sharers));
		saving += part;
	}
	return saving;
}

static void report_imbalance(const struct search *search, struct culprit_group *group)
{
	const struct culprit *largest = group->culprits.items[0];
	scoped(vector_release) text_buffer text = { 0 };

	group_find_waiters(search, group);
	if (!group_is_selected(search, group))
		return;
	describe_waiting(&text, search, group);
	if (largest->node) {
		buffer_add_text(&text, ", because ");
		describe_causers(&text, search, group, "spend");
		describe_culprits(&text, search, group, crowd_size(&group->waiters));
	} else if (search->inquiry->result->blames.count) {
		buffer_add_text(&text, ", and no code explains why");
	}
	add_group_finding(search, group,
			  (struct finding){ largest->node ? "imbalance" : "wait",
					    .saving = saving_of(search->inquiry, group),
					    .moves = take_turns(group) },
			  &text,
			  is_work(search, largest) ? "Spreading that work evenly"
						   : "Removing that wait");
}

void find_imbalances(struct inquiry *inquiry)
{
	scoped(search_release) struct search search = { inquiry, TOPIC_IMBALANCE };

	search_take_blames(&search);
	report_groups(&search, report_imbalance);
}
