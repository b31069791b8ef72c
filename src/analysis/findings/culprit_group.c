#include "analysis/findings/culprit_group.h"

#include "base/amounts.h"

enum {
	NAMED_CULPRITS = 3
};

static void group_release(struct culprit_group *group)
{
	vector_release(&group->culprits);
	tally_release(&group->causes);
	tally_release(&group->calls);
	tally_release(&group->waiters);
	tally_release(&group->awaited);
	tally_release(&group->sites);
}

static void add_tally(struct tally *sum, const struct tally *part)
{
	vector_each(entry, &part->entries)
		tally_add(sum, entry->key, entry->sum);
}

/* A cause's own wait has another, if it is the whole cause or waits for one that is none. */
static bool waits_for_other_cause(const struct tally *causes, double largest,
				  const struct wait_link *link)
{
	double own = tally_of(causes, link->waiter);

	return own >= NEARLY_ALL * causes->total ||
	       (stands_out(own, largest) && !stands_out(tally_of(causes, link->awaited), largest));
}

/* Blames do not say who waited. So a wait is shared as its partner's blame there is, or its site's.
 */
static double share_of_link(const struct search *search, const struct culprit_group *group,
			    const struct wait_link *link)
{
	uint64_t key = map_pair(link->node, link->awaited);
	double own = 0, all = tally_of(&search->causes_at_sites, key);

	if (all < NOTABLE_SHARE * link->seconds || all <= 0)
		return tally_of(&group->sites, link->node) / tally_of(&search->blamed, link->node);
	vector_each(culprit, &group->culprits)
		own += tally_of(&(*culprit)->causes_at_sites, key);
	return own / all;
}

void group_find_waiters(const struct search *search, struct culprit_group *group)
{
	double largest = tally_largest(&group->causes).sum;

	vector_each(link, &search->inquiry->result->wait_links) {
		if (tally_of(&group->sites, link->node) <= 0 || !link_counts(search, link))
			continue;
		double seconds = link->seconds * share_of_link(search, group, link);
		if (!waits_for_other_cause(&group->causes, largest, link)) {
			tally_add(&group->waiters, link->waiter, seconds);
			tally_add(&group->awaited, link->awaited, seconds);
		}
	}
}

static bool involves(const struct selection *selection, const struct tally *by_location)
{
	double largest = tally_largest(by_location).sum;

	vector_each(entry, &by_location->entries)
		if (stands_out(entry->sum, largest) &&
		    selection_has_location(selection, entry->key))
			return true;
	return false;
}

bool group_is_selected(const struct search *search, const struct culprit_group *group)
{
	const struct selection *selection = search->inquiry->selection;

	return crowd_size(&group->waiters) &&
	       (involves(selection, &group->waiters) || involves(selection, &group->causes));
}

static bool is_forking(const struct culprit *culprit)
{
	return culprit->forking > culprit->causes.total / 2 &&
	       culprit->forking > culprit->on_critical_path / 2;
}

bool is_work(const struct search *search, const struct culprit *culprit)
{
	enum paradigm paradigm = node_frame(search->functions, culprit->node)->paradigm;

	return culprit->node && !is_forking(culprit) &&
	       (paradigm == PARADIGM_USER || paradigm == PARADIGM_GPU_WORK);
}

bool take_turns(const struct culprit_group *group)
{
	return stands_out_in(&group->waiters, tally_largest(&group->causes).key) &&
	       stands_out_in(&group->causes, tally_largest(&group->waiters).key);
}

void describe_waiting(text_buffer *text, const struct search *search,
		      const struct culprit_group *group)
{
	const struct inquiry *inquiry = search->inquiry;
	size_t waiters = crowd_size(&group->waiters);
	node_id site = tally_largest(&group->sites).key;
	double at_site = tally_of(&group->calls, outlined(search, site)) / group->calls.total;

	add_crowd(text, inquiry, &group->waiters);
	buffer_add_format(text, waiters > 1 ? " wait %s each" : " waits %s",
			  seconds_text(group->calls.total / waiters).text);
	if (crowd_size(&group->awaited) == 1 && !take_turns(group) &&
	    tally_largest(&group->awaited).sum >= MOST * group->awaited.total) {
		buffer_add_text(text, " for ");
		add_crowd(text, inquiry, &group->awaited);
	}
	if (at_site < NEARLY_ALL)
		buffer_add_format(text, ", %s of it", percent_text(at_site).text);
	add_whereabouts(text, inquiry, site);
}

static double total_at(const struct result *result, metric_id metric, node_id node)
{
	struct cell_span cells = result_cells(result, metric);
	double sum = 0;

	vector_each(cell, &cells)
		sum += cell->node == node ? cell->value : 0;
	return sum;
}

/* The library call that holds the node, if threads mostly sleep there; else ROOT_NODE. */
static node_id blocking_call(const struct inquiry *inquiry, node_id node)
{
	const struct tree *tree = inquiry->tree;
	node_id call = ROOT_NODE;

	if (total_at(inquiry->result, METRIC_BLOCKED_TIME, node) <=
	    total_at(inquiry->result, METRIC_TIME, node) / 2)
		return ROOT_NODE;
	for (node_id at = node_function(tree, node); at != inquiry->roles->owner[node];
	     at = node_function(tree, node_parent(tree, at)))
		call = at;
	return node_frame(tree, call)->kind == FRAME_FUNCTION ? call : ROOT_NODE;
}

/* The loop, or else the function of own code, that has most of the culprit's blame. */
static node_id main_place(const struct inquiry *inquiry, const struct culprit *culprit)
{
	const struct tree *tree = inquiry->tree;
	scoped(tally_release) struct tally places = { 0 };

	vector_each(entry, &culprit->code.entries) {
		node_id owner = inquiry->roles->owner[entry->key], node = entry->key;
		while (owner && node_function(tree, node) != owner)
			node = node_parent(tree, node_function(tree, node));
		tally_add(&places, inquiry->roles->place[node] ?: owner, entry->sum);
	}
	return tally_largest(&places).key;
}

/* " (mostly in sort, loop at a.c:3)". One address is enough, and only the first culprit gets it. */
static void describe_place(text_buffer *text, const struct search *search,
			   const struct culprit *culprit, bool is_first)
{
	const struct tree *tree = search->inquiry->tree;
	node_id place = main_place(search->inquiry, culprit), function = node_function(tree, place);
	bool is_unnamed = frame_is_unnamed(tree, node_frame(tree, function));
	bool names_function = outlined(search, function) > culprit->node &&
			      (is_first || !is_unnamed) &&
			      node_frame(tree, function)->name !=
				      node_frame(search->functions, culprit->node)->name;
	bool names_loop = place != function && (node_frame(tree, place)->line ||
						(is_first && !(names_function && is_unnamed)));

	if (!names_function && !names_loop)
		return;
	buffer_add_text(text, names_function ? " (mostly in " : " (");
	if (names_function)
		add_name(text, tree, function);
	if (names_loop)
		buffer_add_format(text, "%s%s", names_function ? ", " : "", node_name(tree, place));
	buffer_add_text(text, ")");
}

static bool is_mostly_off_cpu(const struct tree *tree, const struct culprit *culprit)
{
	double seconds = 0;

	vector_each(entry, &culprit->code.entries)
		seconds += frame_is_off_cpu(tree, node_frame(tree, entry->key)) ? entry->sum : 0;
	return seconds > culprit->code.total / 2;
}

static void describe_code(text_buffer *text, const struct search *search,
			  const struct culprit *culprit, bool is_first)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct tree *tree = inquiry->tree;
	node_id blamed = tally_largest(&culprit->code).key;

	if (is_forking(culprit)) {
		buffer_add_text(text, "starting ");
		add_name(text, search->functions, culprit->node);
		return;
	}
	if (node_frame(search->functions, culprit->node)->paradigm != PARADIGM_USER) {
		add_call(text, inquiry, blamed);
		return;
	}
	add_name(text, search->functions, culprit->node);

	node_id sleep = blocking_call(inquiry, blamed);
	if (is_mostly_off_cpu(tree, culprit)) {
		buffer_add_text(text, " (mostly off the CPU: asleep, blocked or without a core)");
	} else if (sleep) {
		buffer_add_text(text, " (mostly blocked in ");
		add_name(text, tree, sleep);
		buffer_add_text(text, ")");
	} else {
		describe_place(text, search, culprit, is_first);
	}
}

void describe_causers(text_buffer *text, const struct search *search,
		      const struct culprit_group *group, const char *verb)
{
	if (take_turns(group)) {
		buffer_add_format(text, "they take turns %sing ", verb);
		return;
	}
	add_crowd(text, search->inquiry, &group->causes);
	buffer_add_format(text, " %s%s ", verb,
			  crowd_is_plural(search->inquiry->result, &group->causes) ? "" : "s");
}

void describe_culprits(text_buffer *text, const struct search *search,
		       const struct culprit_group *group, double sharers)
{
	const struct culprit *named[NAMED_CULPRITS];
	size_t count = 0;

	vector_each(culprit, &group->culprits)
		if ((*culprit)->node && count < NAMED_CULPRITS &&
		    (!count || (is_work(search, *culprit) &&
				(*culprit)->causes.total >= NOTABLE_SHARE * group->causes.total)))
			named[count++] = *culprit;
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_add_text(text, i + 1 < count ? ", " : " and ");
		if (sharers > 0)
			buffer_add_format(text, "%s longer in ",
					  seconds_text(named[i]->causes.total / sharers).text);
		describe_code(text, search, named[i], !i);
	}
}

void add_group_finding(const struct search *search, const struct culprit_group *group,
		       struct finding finding, text_buffer *text, const char *fix)
{
	struct inquiry *inquiry = search->inquiry;
	const struct culprit *largest = group->culprits.items[0];

	if (finding.saving <= LEAST_SAVING * inquiry->wall ||
	    (largest->node && tally_of(&inquiry->savings, largest->node) >= finding.saving / 2))
		return;
	vector_each(culprit, &group->culprits)
		tally_add(&inquiry->savings, (*culprit)->node,
			  finding.saving * (*culprit)->causes.total / group->causes.total);
	finding.waiting_node = tally_largest(&group->sites).key;
	finding.cause_node = tally_largest(&largest->code).key;
	add_finding(inquiry, finding, text, fix);
}

void report_groups(struct search *search,
		   void (*report)(const struct search *search, struct culprit_group *group))
{
	search_for_culprits(search);
	for (size_t i = 0; i < search->culprits.count; i++) {
		scoped(group_release) struct culprit_group group = { 0 };
		vector_each(culprit, &search->culprits) {
			if (culprit->group != i)
				continue;
			vector_push(&group.culprits, culprit);
			add_tally(&group.causes, &culprit->causes);
			add_tally(&group.calls, &culprit->calls);
			add_tally(&group.sites, &culprit->sites);
		}
		if (group.calls.total > LEAST_SAVING * search->inquiry->wall)
			report(search, &group);
	}
}
