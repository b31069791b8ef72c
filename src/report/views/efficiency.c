/* efficiency: the parallel efficiency as a product of factors. */
#include "analysis/findings/efficiency.h"
#include "report/view.h"

/* Threads whose one rank is outside MPI for this much of the run have no factors of ranks. */
#define WITHOUT_MPI 0.995

static void add_factor(struct block *table, const char *name, int depth, double value,
		       const char *meaning)
{
	if (isnan(value))
		return;
	table_number(table, value);
	table_number(table, depth);
	table_text(table, name);
	table_text(table, meaning);
}

static void add_rank_factors(struct block *table, const struct efficiency *e, int depth)
{
	add_factor(table, depth ? "ranks" : "parallel", depth, e->of_ranks, "all time in MPI");
	add_factor(table, "load balance", depth + 1, e->load_balance,
		   "some ranks have more work than others");
	add_factor(table, "communication", depth + 1, e->communication,
		   "even the busiest rank is in MPI");
	add_factor(table, "serialisation", depth + 2, e->serialisation,
		   "ranks wait for each other in turn");
	add_factor(table, "transfer", depth + 2, e->transfer,
		   "moving data, and starting and ending MPI");
}

static void add_thread_factors(struct block *table, const struct efficiency *e, int depth)
{
	add_factor(table, depth ? "threads" : "parallel", depth, e->of_threads,
		   "threads that do no work outside MPI");
	add_factor(table, "serial code", depth + 1, e->serial_code,
		   "threads are idle, as no work is given to them");
	add_factor(table, "thread balance", depth + 1, e->thread_balance,
		   "threads wait at barriers, joins and for tasks");
	add_factor(table, "synchronisation", depth + 1, e->synchronisation,
		   "locks, and the threading runtime's own time");
}

/* What the POP method compares between runs: the counters outside parallel runtimes. */
static void add_useful_counts(struct report *report)
{
	const struct result *result = report->result;
	const struct formula *ipc = derived_find(&report->derived, "ipc");
	const struct formula *ghz = derived_find(&report->derived, "ghz");
	if (!ipc || !ghz || ipc->is_own)
		return;

	scoped(free_pointer) bool *nodes = allocate(result->tree.nodes.count, sizeof *nodes);
	const struct selection useful = { report->selection.locations, nodes };
	for (node_id node = 0; node < result->tree.nodes.count; node++)
		nodes[node] = selection_has_node(&report->selection, node) &&
			      node_frame(&result->tree, node)->paradigm == PARADIGM_USER;

	double instructions =
		quantity_total(result, derived_operand(result, ipc->steps.items->operand), &useful);
	double per_cycle = derived_total(result, ipc, &useful),
	       rate = derived_total(result, ghz, &useful);
	struct block *record = document_table(&report->document, BLOCK_RECORD, "useful", NULL);
	record_number(record, "instructions", COLUMN_COUNT, instructions);
	record_number(record, "ipc", COLUMN_REAL, per_cycle);
	record_number(record, "ghz", COLUMN_REAL, rate);
	if (!isnan(per_cycle + rate))
		document_say(&report->document, BLOCK_PARAGRAPH,
			     "Useful work: %s instructions, %s per cycle, at %s GHz.",
			     count_text(instructions).text, real_text(per_cycle).text,
			     real_text(rate).text);
}

struct error *view_efficiency(struct report *report)
{
	static const struct column columns[] = {
		{ "value", .kind = COLUMN_RATIO },
		{ "depth", .kind = COLUMN_DEPTH },
		{ "efficiency", .kind = COLUMN_TEXT },
		{ "meaning", "what lowers it", COLUMN_PROSE, FOR_PEOPLE },
	};
	struct efficiency e = efficiency_of(report->result, &report->selection);
	struct block *table =
		report_table(report, "Efficiency: each is the product of those below it", columns,
			     COUNT_OF(columns));

	bool has_threads = e.threads > e.ranks;
	bool has_ranks = e.ranks && (!has_threads || e.ranks > 1 || e.of_ranks < WITHOUT_MPI);

	if (has_threads && has_ranks)
		add_factor(table, "parallel", 0, e.parallel,
			   "all time of threads outside own code");
	if (has_ranks)
		add_rank_factors(table, &e, has_threads);
	if (has_threads)
		add_thread_factors(table, &e, has_ranks);
	if (has_ranks) {
		document_say(
			&report->document, BLOCK_PARAGRAPH,
			"Of %s, the average rank is outside MPI for %s and the busiest for %s.",
			seconds_text(e.runtime).text, seconds_text(e.mean_useful).text,
			seconds_text(e.most_useful).text);
	}
	add_useful_counts(report);
	report_close_table(report, table, "No time was recorded here.");
	return NULL;
}
