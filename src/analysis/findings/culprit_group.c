#include "analysis/findings/culprit_group.h"

#include "base/amounts.h"

enum {
	NAMED_CULPRITS = 3
};

#define NOTABLE_SHARE 0.1

static void grievance_release(struct grievance *grievance)
{
	vector_release(&grievance->culprits);
	tally_release(&grievance->causes);
	tally_release(&grievance->calls);
	tally_release(&grievance->waiters);
	tally_release(&grievance->awaited);
	tally_release(&grievance->sites);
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
void grievance_find_waiters(const struct search *search, struct grievance *grievance)
{
	double largest = tally_largest(&grievance->causes).sum;

	vector_each(link, &search->inquiry->result->wait_links) {
		double part = tally_of(&grievance->sites, link->node);
		if (part <= 0 || !link_counts(search, link))
			continue;
		double seconds =
			link->seconds * part / MAX(tally_of(&search->blamed, link->node), part);
		if (!waits_for_other_cause(&grievance->causes, largest, link)) {
			tally_add(&grievance->waiters, link->waiter, seconds);
			tally_add(&grievance->awaited, link->awaited, seconds);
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

bool grievance_is_selected(const struct search *search, const struct grievance *grievance)
{
	const struct selection *selection = search->inquiry->selection;

	return crowd_size(&grievance->waiters) && (involves(selection, &grievance->waiters) ||
						   involves(selection, &grievance->causes));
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

bool take_turns(const struct grievance *grievance)
{
	return stands_out_in(&grievance->waiters, tally_largest(&grievance->causes).key) &&
	       stands_out_in(&grievance->causes, tally_largest(&grievance->waiters).key);
}

void describe_waiting(text_buffer *text, const struct search *search,
		      const struct grievance *grievance)
{
	const struct inquiry *inquiry = search->inquiry;
	size_t waiters = crowd_size(&grievance->waiters);
	node_id site = tally_largest(&grievance->sites).key;
	double at_site =
		tally_of(&grievance->calls, outlined(search, site)) / grievance->calls.total;

	add_crowd(text, inquiry, &grievance->waiters);
	buffer_add_format(text, waiters > 1 ? " wait %s each" : " waits %s",
			  seconds_text(grievance->calls.total / waiters).text);
	if (crowd_size(&grievance->awaited) == 1 && !take_turns(grievance) &&
	    tally_largest(&grievance->awaited).sum >= MOST * grievance->awaited.total) {
		buffer_add_text(text, " for ");
		add_crowd(text, inquiry, &grievance->awaited);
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
	if (is_forking(culprit)) {
		buffer_add_text(text, "starting ");
		add_name(text, search->functions, culprit->node);
		return;
	}
	if (node_frame(search->functions, culprit->node)->paradigm != PARADIGM_USER) {
		add_call(text, inquiry, tally_largest(&culprit->code).key);
		return;
	}
	add_name(text, search->functions, culprit->node);
	if (frame_is_off_cpu(tree, node_frame(tree, tally_largest(&culprit->code).key))) {
		buffer_add_text(text, " (mostly off the CPU: asleep, blocked or without a core)");
		return;
	}
	node_id sleep = blocking_call(inquiry, tally_largest(&culprit->code).key);
	if (sleep) {
		buffer_add_text(text, " (mostly blocked in ");
		add_name(text, tree, sleep);
		buffer_add_text(text, ")");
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

void describe_causers(text_buffer *text, const struct search *search,
		      const struct grievance *grievance, const char *verb)
{
	if (take_turns(grievance)) {
		buffer_add_format(text, "they take turns %sing ", verb);
		return;
	}
	add_crowd(text, search->inquiry, &grievance->causes);
	buffer_add_format(text, " %s%s ", verb,
			  crowd_is_plural(search->inquiry->result, &grievance->causes) ? "" : "s");
}

void describe_culprits(text_buffer *text, const struct search *search,
		       const struct grievance *grievance, double sharers)
{
	const struct culprit *named[NAMED_CULPRITS];
	size_t count = 0;

	vector_each(culprit, &grievance->culprits)
		if ((*culprit)->node && count < NAMED_CULPRITS &&
		    (!count ||
		     (is_work(search, *culprit) &&
		      (*culprit)->causes.total >= NOTABLE_SHARE * grievance->causes.total)))
			named[count++] = *culprit;
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_add_text(text, i + 1 < count ? ", " : " and ");
		if (sharers > 0)
			buffer_add_format(text, "%s longer in ",
					  seconds_text(named[i]->causes.total / sharers).text);
		describe_code(text, search, named[i]);
	}
}

void add_grievance(const struct search *search, const struct grievance *grievance,
		   struct finding finding, text_buffer *text, const char *fix)
{
	struct inquiry *inquiry = search->inquiry;
	const struct culprit *largest = grievance->culprits.items[0];

	if (finding.saving <= LEAST_SAVING * inquiry->wall ||
	    (largest->node && tally_of(&inquiry->savings, largest->node) >= finding.saving / 2))
		return;
	vector_each(culprit, &grievance->culprits)
		tally_add(&inquiry->savings, (*culprit)->node,
			  finding.saving * (*culprit)->causes.total / grievance->causes.total);
	finding.waiting_node = tally_largest(&grievance->sites).key;
	finding.cause_node = tally_largest(&largest->code).key;
	add_finding(inquiry, finding, text, fix);
}

void report_grievances(struct search *search,
		       void (*report)(const struct search *search, struct grievance *grievance))
{
	search_for_culprits(search);
	for (size_t i = 0; i < search->culprits.count; i++) {
		scoped(grievance_release) struct grievance grievance = { 0 };
		vector_each(culprit, &search->culprits) {
			if (culprit->grievance != i)
				continue;
			vector_push(&grievance.culprits, culprit);
			add_tally(&grievance.causes, &culprit->causes);
			add_tally(&grievance.calls, &culprit->calls);
			add_tally(&grievance.sites, &culprit->sites);
		}
		if (grievance.calls.total > LEAST_SAVING * search->inquiry->wall)
			report(search, &grievance);
	}
}
