/* One finding for each imbalance: who waits because of which code, and what even work would save.
 */
#include <ctype.h>

#include "analysis/culprits.h"
#include "base/amounts.h"
#include "model/crowd.h"

enum {
	NAMED_CULPRITS = 3
};

#define NOTABLE_SHARE 0.1

/* The culprits of one finding, summed. */
struct imbalance {
	VECTOR(const struct culprit *) culprits;
	struct tally causes, calls;
	struct tally waiters, awaited; /* by location */
	struct tally sites;	       /* by the waiting node of the full tree */
};

static void imbalance_release(struct imbalance *imbalance)
{
	vector_release(&imbalance->culprits);
	tally_release(&imbalance->causes);
	tally_release(&imbalance->calls);
	tally_release(&imbalance->waiters);
	tally_release(&imbalance->awaited);
	tally_release(&imbalance->sites);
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

/* Blames do not say who waited, so the waits at each site are shared out as its blame is. */
static void gather_waiters(const struct search *search, struct imbalance *imbalance)
{
	double largest = tally_largest(&imbalance->causes).sum;

	vector_each(link, &search->inquiry->result->wait_links) {
		double part = tally_of(&imbalance->sites, link->node);
		if (part <= 0 || !wait_counts(search->inquiry, link->metric, link->node))
			continue;
		double seconds =
			link->seconds * part / MAX(tally_of(&search->blamed, link->node), part);
		if (!waits_for_other_cause(&imbalance->causes, largest, link)) {
			tally_add(&imbalance->waiters, link->waiter, seconds);
			tally_add(&imbalance->awaited, link->awaited, seconds);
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

/* What a tally by location would take of the run if all shared it evenly. */
static double spread_over(const struct inquiry *inquiry, const struct tally *seconds,
			  size_t sharers)
{
	double sum = 0;

	vector_each(entry, &seconds->entries)
		sum += entry->sum * turns(inquiry, entry->key);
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

/*
 * Work that is spread evenly takes the waiting out of the time of all who share the work, so the
 * run gets shorter by the waiting per sharer. It cannot lose more than the code adds to it.
 * Where cores are short, only what is uneven in time on a core is the code's doing.
 */
static double saving_of(const struct inquiry *inquiry, const struct imbalance *imbalance)
{
	const struct location *waiter =
		&inquiry->result->locations.items[tally_largest(&imbalance->waiters).key];
	size_t sharers = waiter->thread || inquiry->ranks == 1 ? inquiry->threads : inquiry->ranks;
	bool has_path = has_whole_path(inquiry);
	double saving = 0;

	vector_each(item, &imbalance->culprits) {
		const struct culprit *culprit = *item;
		double part = spread_over(inquiry, &culprit->causes, sharers);
		if (has_path && culprit->node)
			part = MIN(part, culprit->on_critical_path);
		if (inquiry->short_of_cores)
			part = MIN(part, uneven_work(inquiry, culprit, sharers));
		saving += part;
	}
	return saving;
}

/* Rather than time in MPI, or waiting that nothing explains. */
static bool is_work(const struct search *search, const struct culprit *culprit)
{
	return culprit->node &&
	       node_frame(search->functions, culprit->node)->paradigm == PARADIGM_USER;
}

static bool take_turns(const struct imbalance *imbalance)
{
	return stands_out_in(&imbalance->waiters, tally_largest(&imbalance->causes).key) &&
	       stands_out_in(&imbalance->causes, tally_largest(&imbalance->waiters).key);
}

static void add_crowd(text_buffer *text, const struct inquiry *inquiry, const struct tally *crowd)
{
	scoped(free_pointer) char *words = crowd_words(inquiry->result, crowd);

	buffer_add_text(text, words);
}

static void describe_waiting(text_buffer *text, const struct search *search,
			     const struct imbalance *imbalance)
{
	const struct inquiry *inquiry = search->inquiry;
	size_t waiters = crowd_size(&imbalance->waiters);
	node_id site = tally_largest(&imbalance->sites).key;
	double at_site =
		tally_of(&imbalance->calls, outlined(search, site)) / imbalance->calls.total;

	add_crowd(text, inquiry, &imbalance->waiters);
	text->items[0] = toupper((unsigned char)text->items[0]);
	buffer_add_format(text, waiters > 1 ? " wait %s each" : " waits %s",
			  seconds_text(imbalance->calls.total / waiters).text);
	if (crowd_size(&imbalance->awaited) == 1 && !take_turns(imbalance) &&
	    tally_largest(&imbalance->awaited).sum >= MOST * imbalance->awaited.total) {
		buffer_add_text(text, " for ");
		add_crowd(text, inquiry, &imbalance->awaited);
	}
	if (at_site >= NEARLY_ALL)
		buffer_add_text(text, " in ");
	else
		buffer_add_format(text, ", %s of it in ", percent_text(at_site).text);
	add_call(text, inquiry, site);
}

/* Names the culprit, then the function and loop below it that have most of its blame. */
static void describe_code(text_buffer *text, const struct search *search,
			  const struct culprit *culprit)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct tree *tree = inquiry->tree;
	scoped(tally_release) struct tally places = { 0 };

	vector_each(entry, &culprit->code.entries) {
		node_id owner = inquiry->roles->owner[entry->key], node = entry->key;
		while (owner && node_function(tree, node) != owner)
			node = node_parent(tree, node_function(tree, node));
		tally_add(&places,
			  inquiry->roles->place[node] ? inquiry->roles->place[node] : owner,
			  entry->sum);
	}

	node_id place = tally_largest(&places).key, function = node_function(tree, place);
	if (!is_work(search, culprit)) {
		add_call(text, inquiry, tally_largest(&culprit->code).key);
		return;
	}
	add_name(text, search->functions, culprit->node);
	if (frame_is_off_cpu(tree, node_frame(tree, tally_largest(&culprit->code).key))) {
		buffer_add_text(text, " (mostly off the CPU: asleep, blocked or without a core)");
		return;
	}
	bool below = outlined(search, function) > culprit->node;
	if (!below && place == function)
		return;
	buffer_add_text(text, below ? " (mostly in " : " (");
	if (below)
		add_name(text, tree, function);
	if (place != function)
		buffer_add_format(text, "%s%s", below ? ", " : "", node_name(tree, place));
	buffer_add_text(text, ")");
}

static void describe_causes(text_buffer *text, const struct search *search,
			    const struct imbalance *imbalance)
{
	size_t waiters = crowd_size(&imbalance->waiters), count = 0;
	const struct culprit *named[NAMED_CULPRITS];

	buffer_add_text(text, ", because ");
	if (take_turns(imbalance))
		buffer_add_text(text, "they");
	else
		add_crowd(text, search->inquiry, &imbalance->causes);
	buffer_add_text(text, take_turns(imbalance)		   ? " take turns spending "
			      : crowd_size(&imbalance->causes) > 1 ? " spend "
								   : " spends ");
	vector_each(culprit, &imbalance->culprits)
		if ((*culprit)->node && count < NAMED_CULPRITS &&
		    (!count ||
		     (is_work(search, *culprit) &&
		      (*culprit)->causes.total >= NOTABLE_SHARE * imbalance->causes.total)))
			named[count++] = *culprit;
	for (size_t i = 0; i < count; i++) {
		buffer_add_format(text, "%s%s longer in ",
				  !i		  ? ""
				  : i + 1 < count ? ", "
						  : " and ",
				  seconds_text(named[i]->causes.total / waiters).text);
		describe_code(text, search, named[i]);
	}
}

static void report_imbalance(const struct search *search, size_t index)
{
	struct inquiry *inquiry = search->inquiry;
	const struct culprit *largest = &search->culprits.items[index];
	scoped(imbalance_release) struct imbalance imbalance = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	vector_each(culprit, &search->culprits) {
		if (culprit->imbalance != index)
			continue;
		vector_push(&imbalance.culprits, culprit);
		add_tally(&imbalance.causes, &culprit->causes);
		add_tally(&imbalance.calls, &culprit->calls);
		add_tally(&imbalance.sites, &culprit->sites);
	}
	if (imbalance.calls.total <= LEAST_SAVING * inquiry->wall)
		return;
	gather_waiters(search, &imbalance);
	if (!crowd_size(&imbalance.waiters) || !(involves(inquiry->selection, &imbalance.waiters) ||
						 involves(inquiry->selection, &imbalance.causes)))
		return;

	struct finding finding = { largest->node ? "imbalance" : "wait",
				   .saving = saving_of(inquiry, &imbalance),
				   .waiting_node = tally_largest(&imbalance.sites).key,
				   .cause_node = tally_largest(&largest->code).key,
				   .moves = take_turns(&imbalance) };
	describe_waiting(&text, search, &imbalance);
	if (largest->node)
		describe_causes(&text, search, &imbalance);
	else if (inquiry->result->blames.count)
		buffer_add_text(&text, ", and no code explains why");
	add_finding(inquiry, finding, &text,
		    is_work(search, largest) ? "Spreading that work evenly" : "Removing that wait");
}

void find_imbalances(struct inquiry *inquiry)
{
	scoped(search_release) struct search search;

	search_for_culprits(&search, inquiry);
	for (size_t i = 0; i < search.culprits.count; i++)
		report_imbalance(&search, i);
}
