/* Locks that are fought over, threads that finish late, and code that leaves workers idle. */
#include <math.h>
#include <string.h>

#include "analysis/findings/culprit_group.h"
#include "base/amounts.h"

static bool is_of_topic(const struct search *search, const struct cell *cell)
{
	return wait_counts(search, cell->metric, cell->node);
}

static cell_list waits_of(const struct search *search)
{
	const struct quantity waiting = quantity_derived(QUANTITY_WAITING);
	cell_list cells =
		quantity_cells(search->inquiry->result, &waiting, &(struct selection){ 0 });
	size_t kept = 0;

	vector_each(cell, &cells)
		if (is_of_topic(search, cell))
			cells.items[kept++] = *cell;
	cells.count = kept;
	return cells;
}

/* Waits too brief to be recorded one by one have no holder. */
static void blame_nobody_for_the_rest(struct search *search)
{
	scoped(vector_release) cell_list waits = waits_of(search);
	scoped(tally_release) struct tally rest = { 0 };

	vector_each(cell, &waits)
		tally_add(&rest, cell->node, cell->value);
	vector_each(blame, &search->blames)
		tally_add(&rest, blame->waiting_node, -blame->seconds);
	vector_each(cell, &waits)
		if (tally_of(&rest, cell->node) > 0) {
			struct blame blame = { cell->metric, cell->node, cell->location, ROOT_NODE,
					       MIN(tally_of(&rest, cell->node), cell->value) };
			vector_push(&search->blames, blame);
			tally_add(&rest, cell->node, -blame.seconds);
		}
}

/* No run is shorter than the computing of any thread, or of a rank on all its cores. */
static double shortest_run(const struct result *result)
{
	scoped(free_pointer) double *computing = quantity_by_location(
		result, quantity_derived(QUANTITY_COMPUTING), &(struct selection){ 0 });
	double longest = 0, of_rank = 0;
	uint32_t cores = 0;

	vector_each(location, &result->locations) {
		double own = computing[location - result->locations.items];
		of_rank = (location->thread ? of_rank : 0) +
			  (location->kind == LOCATION_THREAD ? own : 0);
		cores = MAX(location->thread ? cores : 0, location->host_core_count);
		longest = MAX(longest, MAX(own, cores ? of_rank / cores : 0));
	}
	return longest;
}

/* Threads wait side by side, so the one that waits longest sets the loss. */
static void report_contention(const struct search *search, struct culprit_group *group)
{
	const struct inquiry *inquiry = search->inquiry;
	scoped(vector_release) cell_list waits = waits_of(search);
	scoped(vector_release) text_buffer text = { 0 };
	bool is_section = false;

	vector_each(cell, &waits) {
		double part = tally_of(&group->sites, cell->node);
		if (part <= 0)
			continue;
		tally_add(&group->waiters, cell->location,
			  cell->value * part / tally_of(&search->blamed, cell->node));
		is_section |= cell->node == tally_largest(&group->sites).key &&
			      (cell->metric == METRIC_CRITICAL_WAIT ||
			       cell->metric == METRIC_ORDERED_WAIT);
	}
	if (!group_is_selected(search, group))
		return;
	describe_waiting(&text, search, group);
	if (group->culprits.items[0]->node) {
		buffer_add_text(&text, ", because ");
		describe_causers(&text, search, group, "hold");
		buffer_add_text(&text, is_section ? "that section during " : "the lock during ");
		describe_culprits(&text, search, group, 0);
	}
	double saving = MIN(jobs_longest(&inquiry->jobs, &group->waiters),
			    inquiry->wall - shortest_run(inquiry->result));
	add_group_finding(search, group, (struct finding){ "contention", .saving = saving }, &text,
			  "Removing that contention");
}

void find_contention(struct inquiry *inquiry)
{
	scoped(search_release) struct search search = { inquiry, TOPIC_CONTENTION };

	search_take_blames(&search);
	blame_nobody_for_the_rest(&search);
	report_groups(&search, report_contention);
}

/* Python's own locks are semaphores. It tries for the GIL in waits that time out. */
static bool awaits_gil(const struct tree *tree, node_id node)
{
	node_id call = node_function(tree, node);

	return strcmp(node_name(tree, call), "pthread_cond_timedwait") == 0 &&
	       frame_is_python(tree, node_frame(tree, node_parent(tree, call)));
}

void find_gil_contention(struct inquiry *inquiry)
{
	struct cell_span time = result_cells(inquiry->result, METRIC_TIME);
	scoped(free_pointer) bool *awaits = allocate(inquiry->tree->nodes.count, sizeof *awaits);
	scoped(tally_release) struct tally waiters = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	for (node_id node = 1; node < inquiry->tree->nodes.count; node++)
		awaits[node] = awaits_gil(inquiry->tree, node);
	vector_each(cell, &time)
		if (awaits[cell->node] &&
		    selection_has(inquiry->selection, cell->location, cell->node))
			tally_add(&waiters, cell->location, cell->value);

	double longest = tally_largest(&waiters).sum;
	if (longest < NOTABLE_SHARE * inquiry->wall)
		return;
	add_crowd(&text, inquiry, &waiters);
	buffer_add_format(&text, " %s %s for Python's interpreter lock (GIL)",
			  crowd_size(&waiters) > 1 ? "wait up to" : "waits",
			  seconds_text(longest).text);
	add_finding(inquiry,
		    (struct finding){
			    "contention",
			    .saving = MIN(longest, inquiry->wall - shortest_run(inquiry->result)) },
		    &text, "Using processes in place of threads");
}

/*
 * By outlined node: the part of its time on the critical path that is beyond the mean. Code that
 * the path has less of would fill some of the gap, and so lessens all parts.
 */
static double *uneven_parts(const struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	const node_id *node_of = inquiry->functions.node_of;
	size_t count = inquiry->functions.tree.nodes.count;
	scoped(vector_release) cell_list work = work_cells(result, &(struct selection){ 0 });
	scoped(free_pointer) double *on_path = allocate(count, sizeof *on_path);
	scoped(free_pointer) double *time = allocate(count, sizeof *time);
	struct cell_span path = result_cells(result, METRIC_CRITICAL_PATH);
	struct cell_span times = result_cells(result, METRIC_TIME);
	double *parts = allocate(count, sizeof *parts);
	double excess = 0, lack = 0;

	vector_each(cell, &path)
		on_path[node_of[cell->node]] += cell->value;
	vector_each(cell, &times)
		time[node_of[cell->node]] += cell->value;
	vector_each(cell, &work)
		parts[node_of[cell->node]] += cell->value;
	for (node_id node = 0; node < count; node++) {
		double mean = parts[node] / inquiry->threads;
		parts[node] = time[node] > 0 ? on_path[node] * parts[node] / time[node] - mean : 0;
		*(parts[node] > 0 ? &excess : &lack) += fabs(parts[node]);
	}
	for (node_id node = 0; node < count; node++)
		parts[node] = parts[node] > 0
				      ? parts[node] / on_path[node] * MAX(1 - lack / excess, 0)
				      : 0;
	return parts;
}

/*
 * A thread that hands out work and waits for it would wait however even that work was. What could
 * be saved is what the awaited threads put on the critical path beyond the mean.
 */
static void blame_stragglers(struct search *search)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct result *result = inquiry->result;
	struct cell_span path = result_cells(result, METRIC_CRITICAL_PATH);
	scoped(tally_release) struct tally sites = { 0 }, awaited = { 0 };

	vector_each(link, &result->wait_links)
		if (link_counts(search, link)) {
			tally_add(&sites, link->node, link->seconds);
			tally_add(&awaited, link->awaited, link->seconds);
		}
	if (sites.total <= LEAST_SAVING * inquiry->wall)
		return;
	scoped(free_pointer) double *uneven = uneven_parts(inquiry);
	vector_each(cell, &path) {
		double seconds = cell->value * uneven[inquiry->functions.node_of[cell->node]];
		if (seconds > 0 && tally_of(&awaited, cell->location) > 0)
			vector_push(&search->blames,
				    (struct blame){ METRIC_JOIN_WAIT, tally_largest(&sites).key,
						    cell->location, cell->node, seconds });
	}
}

static void report_straggler(const struct search *search, struct culprit_group *group)
{
	scoped(vector_release) text_buffer text = { 0 };
	double excess = group->causes.total;
	node_id site = tally_largest(&group->sites).key;

	tally_release(&group->calls);
	vector_each(link, &search->inquiry->result->wait_links)
		if (link_counts(search, link) && link->node == site) {
			tally_add(&group->waiters, link->waiter, link->seconds);
			tally_add(&group->calls, outlined(search, site), link->seconds);
		}
	if (!group_is_selected(search, group))
		return;
	describe_waiting(&text, search, group);
	buffer_add_text(&text, ", and ");
	describe_causers(&text, search, group, "spend");
	describe_culprits(&text, search, group, 1);
	buffer_add_text(&text, " than the average thread");
	add_group_finding(
		search, group,
		(struct finding){ "imbalance",
				  .saving = MIN(excess, tally_largest(&group->waiters).sum) },
		&text, "Spreading that work evenly");
}

void find_stragglers(struct inquiry *inquiry)
{
	scoped(search_release) struct search search = { inquiry, TOPIC_RESULTS,
							.is_one_group = true };

	if (has_whole_path(inquiry))
		blame_stragglers(&search);
	report_groups(&search, report_straggler);
}

/* Here the idle workers stand as the causes. The work is shared by them and their masters. */
static void report_idleness(const struct search *search, struct culprit_group *group)
{
	const struct inquiry *inquiry = search->inquiry;
	bool limited = search->topic == TOPIC_LIMITED;
	size_t workers = crowd_size(&group->causes);
	scoped(vector_release) text_buffer text = { 0 };
	double saving = 0;

	if (!is_work(search, group->culprits.items[0]))
		return;
	vector_each(culprit, &group->culprits)
		saving += has_whole_path(inquiry) ? MIN((*culprit)->causes.total / inquiry->threads,
							(*culprit)->on_critical_path)
						  : (*culprit)->causes.total / inquiry->threads;
	add_crowd(&text, inquiry, &group->causes);
	buffer_add_format(&text, workers > 1 ? " are idle for %s each" : " is idle for %s",
			  seconds_text(group->causes.total / workers).text);
	buffer_add_text(&text,
			limited ? ", while a smaller team runs " : ", while one thread runs ");
	describe_culprits(&text, search, group, 0);
	add_finding(search->inquiry,
		    (struct finding){ limited ? "small team" : "serial", .saving = saving,
				      .cause_node =
					      tally_largest(&group->culprits.items[0]->code).key },
		    &text, "Running that code on all threads");
}

/* Threads that only sleep are left out of a selection, so it is their rank that must be in it. */
static bool is_rank_selected(const struct inquiry *inquiry, location_id location)
{
	const struct location *locations = inquiry->result->locations.items;

	while (location && locations[location - 1].rank == locations[location].rank &&
	       !selection_has_location(inquiry->selection, location))
		location--;
	return selection_has_location(inquiry->selection, location);
}

static void find_idleness(struct inquiry *inquiry, enum topic topic)
{
	scoped(search_release) struct search search = { inquiry, topic, .is_one_group = true };
	struct cell_span idle = result_cells(inquiry->result, METRIC_IDLE_THREADS);
	struct cell_span limited = result_cells(inquiry->result, METRIC_LIMITED_PARALLELISM);

	vector_each(cell, &idle) {
		double part = cells_advance_to(&limited, cell);
		double seconds = topic == TOPIC_LIMITED ? part : cell->value - part;
		if (seconds > 0 && inquiry->roles->owner[cell->node] &&
		    node_frame(inquiry->tree, cell->node)->paradigm == PARADIGM_USER &&
		    selection_has_node(inquiry->selection, cell->node) &&
		    is_rank_selected(inquiry, cell->location))
			vector_push(&search.blames,
				    (struct blame){ cell->metric, ROOT_NODE, cell->location,
						    cell->node, seconds });
	}
	report_groups(&search, report_idleness);
}

void find_idle_threads(struct inquiry *inquiry)
{
	find_idleness(inquiry, TOPIC_SERIAL);
	find_idleness(inquiry, TOPIC_LIMITED);
}
