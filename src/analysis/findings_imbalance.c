/*
 * Who waits because of which code.
 *
 * Blame lands on the innermost code, which is often a helper that everything calls. So it is first
 * moved up to a culprit: the function that makes the call path special. Culprits that hold up the
 * same call from the same ranks are one imbalance, and get one finding.
 */
#include <ctype.h>
#include <string.h>

#include "analysis/findings_inquiry.h"
#include "model/amounts.h"
#include "model/crowd.h"

enum {
	CULPRIT_LIMIT = 64,
	NAMED_CULPRITS = 3
};

#define NEARLY_ALL 0.9
#define MOST 0.75
#define NOTABLE 0.1

/* Nodes are those of the outline of functions, but for the keys of `code`. */
struct culprit {
	node_id node;	  /* ROOT_NODE for waits that no code explains */
	size_t imbalance; /* the index of its largest culprit */
	double on_critical_path;
	struct tally causes; /* by location */
	struct tally work;   /* by location: its time on a core, if cores are short */
	struct tally calls;  /* by the waiting node */
	struct tally code;   /* by the blamed node of the full tree */
};

struct search {
	struct inquiry *inquiry;
	const struct tree *functions;
	node_id *culprit_of; /* by node of the outline */
	struct tally blamed; /* by waiting node of the outline: all that any code is blamed for */
	VECTOR(struct blame) blames;
	VECTOR(struct culprit) culprits; /* largest first */
};

static void search_release(struct search *search)
{
	vector_each(culprit, &search->culprits) {
		tally_release(&culprit->causes);
		tally_release(&culprit->work);
		tally_release(&culprit->calls);
		tally_release(&culprit->code);
	}
	vector_release(&search->culprits);
	vector_release(&search->blames);
	tally_release(&search->blamed);
	free(search->culprit_of);
}

static node_id outlined(const struct search *search, node_id full_node)
{
	return search->inquiry->functions.node_of[full_node];
}

/*
 * A function passes its blame to its caller if it is not the program's own, if it has other
 * callers that matter, or if the caller does little else. `main` takes no blame of others.
 */
static void find_culprit_nodes(struct search *search)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct tree *tree = search->functions;
	scoped(free_pointer) double *full =
		quantity_by_node(inquiry->result, quantity_of_metric(inquiry->result, METRIC_TIME),
				 &(struct selection){ 0 });
	scoped(free_pointer) double *time = outline_sums(&inquiry->functions, inquiry->tree, full);
	scoped(free_pointer) frame_id *frames = frames_by_node(tree);
	scoped(free_pointer) double *by_function =
		inclusive_by_key(tree, time, frames, tree->frames.count);
	scoped(code_roles_release) struct code_roles roles;

	code_roles_find(&roles, tree, DETAIL_FUNCTIONS);
	include_callees(tree, time);
	search->culprit_of = allocate(tree->nodes.count, sizeof(node_id));
	for (node_id node = 1; node < tree->nodes.count; node++) {
		node_id caller = roles.owner[node_parent(tree, node)];
		bool caller_is_main = !roles.owner[node_parent(tree, caller)];
		bool passes_on =
			roles.owner[node] != node
				? caller && node_frame(tree, node)->paradigm == PARADIGM_USER
				: !caller_is_main &&
					  (time[node] < MOST * by_function[frames[node]] ||
					   time[node] >= NEARLY_ALL * time[caller]);
		search->culprit_of[node] = passes_on ? search->culprit_of[caller] : node;
	}
}

static bool counts(const struct inquiry *inquiry, metric_id metric, node_id waiting_node)
{
	return metric_is_outermost(inquiry->result, metric, UNIT_WAIT) &&
	       selection_has_node(inquiry->selection, waiting_node);
}

/* Without the search for causes, it is still known whom each wait was for. */
static void gather_blames(struct search *search)
{
	const struct result *result = search->inquiry->result;

	vector_each(blame, &result->blames)
		if (counts(search->inquiry, blame->metric, blame->waiting_node))
			vector_push(&search->blames, *blame);
	vector_each(link, &result->wait_links)
		if (!result->blames.count && counts(search->inquiry, link->metric, link->node))
			vector_push(&search->blames,
				    (struct blame){ link->metric, link->node, link->awaited,
						    ROOT_NODE, link->seconds });
	vector_each(blame, &search->blames)
		tally_add(&search->blamed, outlined(search, blame->waiting_node), blame->seconds);
}

static node_id culprit_node(const struct search *search, node_id full_node)
{
	return search->culprit_of[outlined(search, full_node)];
}

static struct culprit *culprit_at(const struct search *search, const struct map *positions,
				  node_id full_node)
{
	const uint64_t *position = map_find(positions, 0, culprit_node(search, full_node));

	return position && *position <= search->culprits.count
		       ? &search->culprits.items[*position - 1]
		       : NULL;
}

static void gather_work(struct search *search, const struct map *positions)
{
	struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	scoped(vector_release) cell_list cells =
		quantity_cells(search->inquiry->result, &computing, &(struct selection){ 0 });

	vector_each(cell, &cells) {
		struct culprit *culprit = culprit_at(search, positions, cell->node);
		if (culprit)
			tally_add(&culprit->work, cell->location, cell->value);
	}
}

static void gather_culprits(struct search *search)
{
	struct cell_span path = result_cells(search->inquiry->result, METRIC_CRITICAL_PATH);
	scoped(tally_release) struct tally sums = { 0 };

	vector_each(blame, &search->blames)
		tally_add(&sums, culprit_node(search, blame->cause_node), blame->seconds);
	tally_sort(&sums);
	for (size_t i = 0; i < MIN(sums.entries.count, CULPRIT_LIMIT); i++)
		vector_push(&search->culprits, (struct culprit){ sums.entries.items[i].key, i });

	vector_each(blame, &search->blames) {
		struct culprit *culprit = culprit_at(search, &sums.positions, blame->cause_node);
		if (!culprit)
			continue;
		tally_add(&culprit->causes, blame->cause, blame->seconds);
		tally_add(&culprit->calls, outlined(search, blame->waiting_node), blame->seconds);
		tally_add(&culprit->code, blame->cause_node, blame->seconds);
	}
	vector_each(cell, &path) {
		struct culprit *culprit = culprit_at(search, &sums.positions, cell->node);
		if (culprit)
			culprit->on_critical_path += cell->value;
	}
	if (search->inquiry->short_of_cores)
		gather_work(search, &sums.positions);
}

static bool stands_out_in(const struct tally *tally, uint64_t key)
{
	return stands_out(tally_of(tally, key), tally_largest(tally).sum);
}

static void group_culprits(struct search *search)
{
	vector_each(culprit, &search->culprits) {
		uint64_t call = tally_largest(&culprit->calls).key;
		uint64_t cause = tally_largest(&culprit->causes).key;
		for (const struct culprit *larger = search->culprits.items; larger < culprit;
		     larger++)
			if (stands_out_in(&larger->calls, call) &&
			    stands_out_in(&larger->causes, cause)) {
				culprit->imbalance = larger->imbalance;
				break;
			}
	}
}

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

/* Blames do not say who waited, so the waits in each call are shared out as its blame is. */
static void gather_waiters(const struct search *search, struct imbalance *imbalance)
{
	vector_each(link, &search->inquiry->result->wait_links) {
		node_id call = outlined(search, link->node);
		double part = tally_of(&imbalance->calls, call);
		if (part <= 0 || !counts(search->inquiry, link->metric, link->node))
			continue;
		double seconds = link->seconds * part / MAX(tally_of(&search->blamed, call), part);
		tally_add(&imbalance->sites, link->node, seconds);
		/* Where one location is the whole cause, its own waits have another. */
		if (tally_of(&imbalance->causes, link->waiter) <
		    NEARLY_ALL * imbalance->causes.total) {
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
	bool has_path = result_cells(inquiry->result, METRIC_CRITICAL_PATH).count;
	double saving = 0;

	vector_each(item, &imbalance->culprits) {
		const struct culprit *culprit = *item;
		double part = culprit->causes.total / sharers;
		if (has_path && culprit->node)
			part = MIN(part, culprit->on_critical_path);
		if (inquiry->short_of_cores)
			part = MIN(part, tally_largest(&culprit->work).sum -
						 culprit->work.total / sharers);
		saving += part;
	}
	return saving;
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
	if (tally_largest(&imbalance->awaited).sum >= MOST * imbalance->awaited.total) {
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
	if (node_frame(search->functions, culprit->node)->paradigm != PARADIGM_USER) {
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
	size_t waiters = crowd_size(&imbalance->waiters), named = 0;
	bool take_turns =
		stands_out_in(&imbalance->waiters, tally_largest(&imbalance->causes).key) &&
		stands_out_in(&imbalance->causes, tally_largest(&imbalance->waiters).key);

	buffer_add_text(text, ", because ");
	add_crowd(text, search->inquiry, &imbalance->causes);
	buffer_add_text(text, take_turns			   ? " take turns spending "
			      : crowd_size(&imbalance->causes) > 1 ? " spend "
								   : " spends ");
	vector_each(item, &imbalance->culprits) {
		const struct culprit *culprit = *item;
		if (!culprit->node || named == NAMED_CULPRITS ||
		    (named && culprit->causes.total < NOTABLE * imbalance->causes.total))
			continue;
		buffer_add_format(text, named++ ? " and %s longer in " : "%s longer in ",
				  seconds_text(culprit->causes.total / waiters).text);
		describe_code(text, search, culprit);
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
				   .cause_node = tally_largest(&largest->code).key };
	describe_waiting(&text, search, &imbalance);
	if (largest->node)
		describe_causes(&text, search, &imbalance);
	else if (inquiry->result->blames.count)
		buffer_add_text(&text, ", and no code explains why");
	bool is_work = largest->node &&
		       node_frame(search->functions, largest->node)->paradigm == PARADIGM_USER;
	add_finding(inquiry, finding, &text,
		    is_work ? "Spreading that work evenly" : "Removing that wait");
}

void find_imbalances(struct inquiry *inquiry)
{
	scoped(search_release) struct search search = { inquiry, &inquiry->functions.tree };

	gather_blames(&search);
	if (!search.blames.count)
		return;
	find_culprit_nodes(&search);
	gather_culprits(&search);
	group_culprits(&search);
	for (size_t i = 0; i < search.culprits.count; i++)
		report_imbalance(&search, i);
}
