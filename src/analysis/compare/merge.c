#include "analysis/compare/merge.h"

#include <math.h>
#include <string.h>

#include "base/amounts.h"
#include "model/counters.h"
#include "model/graft.h"

struct merger {
	struct result *merged;
	const struct result *runs, *typical;
	char *const *names;
	size_t count;
	struct graft *grafts; /* by run */
	double *weights;      /* by metric: 1 over the runs that measured it; 1 for an extreme */
};

static void merger_release(struct merger *merger)
{
	for (size_t i = 0; i < merger->count; i++)
		graft_release(&merger->grafts[i]);
	free(merger->grafts);
	free(merger->weights);
}

static const struct result *run_of_median_length(const struct result *runs, size_t count)
{
	for (const struct result *run = runs;; run++) {
		size_t shorter = 0, longer = 0;
		for (size_t i = 0; i < count; i++) {
			shorter += runs[i].facts.wall_seconds < run->facts.wall_seconds;
			longer += runs[i].facts.wall_seconds > run->facts.wall_seconds;
		}
		if (shorter <= count / 2 && longer <= count / 2)
			return run;
	}
}

static int compare_locations(const void *left, const void *right)
{
	const struct location *a = left, *b = right;

	return COMPARE(map_pair(a->rank, a->thread), map_pair(b->rank, b->thread));
}

/* A run that lacks a thread counts as 0 for its life, as it does for its time. */
static void merge_locations(const struct merger *merger)
{
	struct result *merged = merger->merged;
	scoped(map_release) struct map places = { 0 };

	for (const struct result *run = merger->runs; run < merger->runs + merger->count; run++)
		vector_each(location, &run->locations) {
			uint64_t *index = map_slot(&places, location->rank, location->thread);
			if (!*index) {
				struct location first = *location;
				graft_row(&(struct graft){ merged, run }, RESULT_TABLE(locations),
					  &first);
				first.end = first.begin;
				vector_push(&merged->locations, first);
				*index = merged->locations.count;
			}
			struct location *mean = &merged->locations.items[*index - 1];
			mean->end += (location->end - location->begin) / merger->count;
			mean->cut_short |= location->cut_short;
		}
	vector_sort(&merged->locations, compare_locations);
}

static const char *source_of(const struct result *run)
{
	return tree_text(&run->tree, run->facts.source);
}

/* A built-in metric with no value is 0, if the same tool gave it a value in another run. */
static bool measured(const struct merger *merger, size_t index, metric_id metric)
{
	const struct result *run = &merger->runs[index];

	if (metric >= BUILTIN_METRIC_COUNT)
		return !counter_is_unknown(run, metric);
	for (size_t i = 0; i < merger->count; i++)
		if (result_cells(&merger->runs[i], metric).count &&
		    strcmp(source_of(&merger->runs[i]), source_of(run)) == 0)
			return true;
	return false;
}

static void weigh_metrics(struct merger *merger)
{
	size_t metric_count = merger->merged->metrics.count;

	merger->weights = allocate(metric_count, sizeof(double));
	for (size_t i = 0; i < merger->count; i++)
		for (metric_id metric = 0; metric < merger->runs[i].metrics.count; metric++)
			merger->weights[merger->grafts[i].metrics[metric]] +=
				measured(merger, i, metric);
	for (metric_id metric = 0; metric < metric_count; metric++)
		merger->weights[metric] = unit_adds_up(merger->merged->metrics.items[metric].unit)
						  ? 1 / MAX(merger->weights[metric], 1)
						  : 1;
}

static void copy_typical_tables(const struct merger *merger)
{
	const struct result_table *const own[] = {
		RESULT_TABLE(tree.strings.bytes), RESULT_TABLE(tree.frames),
		RESULT_TABLE(tree.nodes),	  RESULT_TABLE(metrics),
		RESULT_TABLE(locations),	  RESULT_TABLE(cells),
		RESULT_TABLE(wait_links),	  RESULT_TABLE(blames),
		RESULT_TABLE(coverage),		  RESULT_TABLE(formulas),
		RESULT_TABLE(warnings),
	};

	for (const struct result_table *table = result_tables; *table->name; table++) {
		bool is_own = false;
		for (size_t i = 0; i < COUNT_OF(own); i++)
			is_own |= table == own[i];
		struct table_rows from = table_rows(merger->typical, table);
		if (is_own || !from.count)
			continue;
		struct table_rows to = table_reset(merger->merged, table, from.count);
		memcpy(to.bytes, from.bytes, from.count * table->row_size);
		for (size_t row = 0; row < to.count; row++)
			graft_row(&merger->grafts[merger->typical - merger->runs], table,
				  to.bytes + row * table->row_size);
	}
}

/* Appends `row`, or returns the one in `table` that has its key. `positions` indexes the table. */
#define find_or_add(table, positions, first, second, row)                 \
	({                                                                \
		uint64_t *position_ = map_slot(positions, first, second); \
		bool known_ = *position_;                                 \
		if (!known_) {                                            \
			vector_push(table, row);                          \
			*position_ = (table)->count;                      \
		}                                                         \
		known_ ? &(table)->items[*position_ - 1] : NULL;          \
	})

static void merge_wait_links(const struct merger *merger)
{
	scoped(map_release) struct map positions = { 0 };

	for (size_t i = 0; i < merger->count; i++)
		vector_each(row, &merger->runs[i].wait_links) {
			struct wait_link link = *row;
			graft_row(&merger->grafts[i], RESULT_TABLE(wait_links), &link);
			link.seconds *= merger->weights[link.metric];
			struct wait_link *known =
				find_or_add(&merger->merged->wait_links, &positions,
					    map_pair(link.metric, link.node),
					    map_pair(link.waiter, link.awaited), link);
			if (known) {
				known->seconds += link.seconds;
				known->count += link.count;
			}
		}
	vector_each(link, &merger->merged->wait_links)
		link->count = ceil(link->count * merger->weights[link->metric] - 1e-6);
}

static void merge_blames(const struct merger *merger)
{
	scoped(map_release) struct map positions = { 0 };

	for (size_t i = 0; i < merger->count; i++)
		vector_each(row, &merger->runs[i].blames) {
			struct blame blame = *row;
			graft_row(&merger->grafts[i], RESULT_TABLE(blames), &blame);
			blame.seconds *= merger->weights[blame.metric];
			struct blame *known =
				find_or_add(&merger->merged->blames, &positions,
					    map_pair(blame.metric, blame.waiting_node),
					    map_pair(blame.cause, blame.cause_node), blame);
			if (known)
				known->seconds += blame.seconds;
		}
}

static void merge_counters(const struct merger *merger)
{
	for (size_t i = 0; i < merger->count; i++) {
		const struct result *run = &merger->runs[i];
		vector_each(row, &run->coverage) {
			struct coverage coverage = *row;
			graft_row(&merger->grafts[i], RESULT_TABLE(coverage), &coverage);
			vector_push(&merger->merged->coverage, coverage);
		}
		vector_each(formula, &run->formulas)
			result_define(merger->merged, tree_text(&run->tree, formula->id),
				      tree_text(&run->tree, formula->text),
				      tree_text(&run->tree, formula->meaning));
	}
	coverage_combine(merger->merged);
}

static void merge_cells(const struct merger *merger)
{
	for (const struct graft *graft = merger->grafts; graft < merger->grafts + merger->count;
	     graft++)
		vector_each(cell, &graft->from->cells) {
			metric_id metric = graft->metrics[cell->metric];
			result_add(merger->merged, metric, graft->locations[cell->location],
				   graft->nodes[cell->node], cell->value * merger->weights[metric]);
		}
	result_seal(merger->merged);
}

static void merge_facts(const struct merger *merger)
{
	struct run_facts *facts = &merger->merged->facts;
	double shortest = INFINITY, longest = 0;

	facts->wall_seconds = facts->overhead_seconds = facts->ideal_seconds = 0;
	for (size_t i = 0; i < merger->count; i++) {
		const struct run_facts *run = &merger->runs[i].facts;
		facts->wall_seconds += run->wall_seconds / merger->count;
		facts->overhead_seconds += run->overhead_seconds / merger->count;
		facts->ideal_seconds += run->ideal_seconds / merger->count;
		facts->incomplete |= run->incomplete;
		facts->tasks_count_twice |= run->tasks_count_twice;
		if (!facts->exit_status && !facts->fatal_signal) {
			facts->exit_status = run->exit_status;
			facts->fatal_signal = run->fatal_signal;
			facts->failed_rank = run->failed_rank;
		}
		shortest = MIN(shortest, run->wall_seconds);
		longest = MAX(longest, run->wall_seconds);
	}
	result_warn(merger->merged, "These are means of %zu runs%s%s%s%s.", merger->count,
		    longest ? ", which took from " : "", longest ? seconds_text(shortest).text : "",
		    longest ? " to " : "", longest ? seconds_text(longest).text : "");
}

static void merge_warnings(const struct merger *merger)
{
	const struct tree *typical = &merger->typical->tree;
	const char *command = tree_text(typical, merger->typical->facts.command);

	for (size_t i = 0; i < merger->count; i++) {
		const struct result *run = &merger->runs[i];
		if (strcmp(tree_text(&run->tree, run->facts.command), command) != 0)
			result_warn(merger->merged, "%s ran another command: %s", merger->names[i],
				    tree_text(&run->tree, run->facts.command));
		vector_each(warning, &run->warnings)
			result_warn(merger->merged, "%s", tree_text(&run->tree, *warning));
	}
}

struct error *results_merge(struct result *merged, const struct result *runs, char *const *names,
			    size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (runs[i].facts.rank_count != runs->facts.rank_count)
			return error_new("%s has %u rank%s and %s has %u, so they have no mean; "
					 "'tarry diff' compares such runs",
					 names[0], runs->facts.rank_count,
					 runs->facts.rank_count == 1 ? "" : "s", names[i],
					 runs[i].facts.rank_count);

	scoped(merger_release) struct merger merger = {
		merged, runs,  run_of_median_length(runs, count),
		names,	count, allocate(count, sizeof(struct graft))
	};
	merge_locations(&merger);
	for (size_t i = 0; i < count; i++)
		graft_init(&merger.grafts[i], merged, &runs[i]);
	weigh_metrics(&merger);
	copy_typical_tables(&merger);
	merge_cells(&merger);
	merge_counters(&merger);
	merge_wait_links(&merger);
	merge_blames(&merger);
	merge_facts(&merger);
	merge_warnings(&merger);
	return NULL;
}
