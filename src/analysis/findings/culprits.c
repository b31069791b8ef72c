#include "analysis/findings/culprits.h"

enum {
	CULPRIT_LIMIT = 64
};

void search_release(struct search *search)
{
	vector_each(culprit, &search->culprits) {
		tally_release(&culprit->causes);
		tally_release(&culprit->work);
		tally_release(&culprit->calls);
		tally_release(&culprit->sites);
		tally_release(&culprit->causes_at_sites);
		tally_release(&culprit->code);
	}
	vector_release(&search->culprits);
	vector_release(&search->blames);
	tally_release(&search->blamed);
	tally_release(&search->causes_at_sites);
	free(search->culprit_of);
}

/* Below a construct comes the function that holds it again, unless the program is instrumented. */
static bool starts_thread_of_work(const struct tree *tree, const struct code_roles *roles,
				  node_id node)
{
	node_id caller = roles->owner[node_parent(tree, node)];
	node_id outer = roles->owner[node_parent(tree, caller)];

	return !caller || frame_runs_python(tree, node_frame(tree, caller)) ||
	       frame_is_construct(tree, node_frame(tree, node)) ||
	       (frame_is_construct(tree, node_frame(tree, caller)) &&
		node_frame(tree, node)->name == node_frame(tree, outer)->name);
}

/*
 * A function passes its blame to its caller if it is not the program's own, if it has no name,
 * if it has other callers that matter, or if the caller does little else. `main` takes no blame of
 * others, and nor does the body of a parallel region or task, or a library that calls back.
 */
static bool passes_blame_on(const struct inquiry *inquiry, const struct code_roles *roles,
			    node_id node)
{
	const struct tree *tree = &inquiry->functions.tree;
	node_id caller = roles->named[node_parent(tree, node)];

	if (frame_is_construct(tree, node_frame(tree, node)))
		return false;
	if (roles->named[node] != node)
		return caller && node_frame(tree, node)->paradigm == PARADIGM_USER;
	if (!frame_is_library_source(tree, node_frame(tree, node)) &&
	    frame_is_library_source(tree, node_frame(tree, caller)))
		return false;
	return !starts_thread_of_work(tree, roles, caller) &&
	       (is_shared_helper(inquiry, node) ||
		inquiry->time_below[node] >= NEARLY_ALL * inquiry->time_below[caller]);
}

static void find_culprit_nodes(struct search *search)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct tree *tree = search->functions;
	scoped(code_roles_release) struct code_roles roles;

	code_roles_find(&roles, tree, DETAIL_FUNCTIONS);
	search->culprit_of = allocate(tree->nodes.count, sizeof(node_id));
	for (node_id node = 1; node < tree->nodes.count; node++) {
		node_id caller = roles.named[node_parent(tree, node)];
		search->culprit_of[node] =
			passes_blame_on(inquiry, &roles, node) ? search->culprit_of[caller] : node;
	}
}

/* Where cores are short, lateness outside the program's own work is down to that. */
static bool is_lack_of_core(const struct inquiry *inquiry, const struct blame *blame)
{
	return inquiry->short_of_cores &&
	       (blame->cause_node == ROOT_NODE ||
		node_frame(inquiry->tree, blame->cause_node)->paradigm != PARADIGM_USER);
}

/* Without the search for causes, it is still known whom each wait was for. */
void search_take_blames(struct search *search)
{
	const struct result *result = search->inquiry->result;

	vector_each(blame, &result->blames)
		if (wait_counts(search, blame->metric, blame->waiting_node) &&
		    !is_lack_of_core(search->inquiry, blame))
			vector_push(&search->blames, *blame);
	vector_each(link, &result->wait_links)
		if (!result->blames.count && link_counts(search, link))
			vector_push(&search->blames,
				    (struct blame){ link->metric, link->node, link->awaited,
						    ROOT_NODE, link->seconds });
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
	const struct result *result = search->inquiry->result;
	scoped(vector_release) cell_list work = work_cells(result, &(struct selection){ 0 });
	struct cell_span time = result_cells(result, METRIC_TIME);

	vector_each(cell, &work) {
		struct culprit *culprit = culprit_at(search, positions, cell->node);
		if (culprit)
			tally_add(&culprit->work, cell->location, cell->value);
	}
	vector_each(cell, &time) {
		struct culprit *culprit = culprit_at(search, positions, cell->node);
		if (culprit)
			culprit->time += cell->value;
	}
}

static void gather_culprits(struct search *search)
{
	struct cell_span path = result_cells(search->inquiry->result, METRIC_CRITICAL_PATH);
	struct cell_span forks = result_cells(search->inquiry->result, METRIC_FORK);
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
		tally_add(&culprit->sites, blame->waiting_node, blame->seconds);
		tally_add(&culprit->causes_at_sites, map_pair(blame->waiting_node, blame->cause),
			  blame->seconds);
		tally_add(&culprit->code, blame->cause_node, blame->seconds);
	}
	vector_each(cell, &path) {
		struct culprit *culprit = culprit_at(search, &sums.positions, cell->node);
		if (culprit)
			culprit->on_critical_path += cell->value;
	}
	vector_each(cell, &forks) {
		struct culprit *culprit = culprit_at(search, &sums.positions, cell->node);
		if (culprit && outlined(search, cell->node) == culprit->node)
			culprit->forking += cell->value;
	}
	if (search->inquiry->short_of_cores)
		gather_work(search, &sums.positions);
}

static void group_culprits(struct search *search)
{
	vector_each(culprit, &search->culprits) {
		uint64_t call = tally_largest(&culprit->calls).key;
		uint64_t cause = tally_largest(&culprit->causes).key;
		for (size_t i = 0; i < culprit->group; i++) {
			const struct culprit *larger = &search->culprits.items[i];
			if (search->is_one_group ||
			    (larger->group == i && stands_out_in(&larger->calls, call) &&
			     stands_out_in(&larger->causes, cause)))
				culprit->group = i;
		}
	}
}

void search_for_culprits(struct search *search)
{
	search->functions = &search->inquiry->functions.tree;
	vector_each(blame, &search->blames) {
		tally_add(&search->blamed, blame->waiting_node, blame->seconds);
		tally_add(&search->causes_at_sites, map_pair(blame->waiting_node, blame->cause),
			  blame->seconds);
	}
	if (!search->blames.count)
		return;
	find_culprit_nodes(search);
	gather_culprits(search);
	group_culprits(search);
}
