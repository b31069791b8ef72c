/* disassembly: the instructions of hot loops beside what they cost. */
#include <inttypes.h>

#include "model/short_name.h"
#include "model/tally.h"
#include "report/view.h"

/* Instructions outside any loop count as one more loop of their function. */
static uint64_t loop_key(const struct instruction *instruction)
{
	return map_pair(instruction->function, instruction->loop);
}

static frame_id real_function(const struct tree *tree, node_id node)
{
	do
		node = node_function(tree, node_parent(tree, node));
	while (node_frame(tree, node)->kind == FRAME_INLINED);
	return tree->nodes.items[node].frame;
}

/*
 * A loop may be that of a function which was inlined into the real one. Its frame alone does not
 * tell, as the instances of a template share it.
 */
static frame_id function_of_loop(const struct tree *tree, uint64_t key)
{
	for (node_id node = 1; node < tree->nodes.count; node++)
		if (tree->nodes.items[node].frame == key_low(key) &&
		    real_function(tree, node) == key_high(key))
			return tree->nodes.items[node_function(tree, node)].frame;
	return key_high(key);
}

static const char *loop_heading(struct report *report, uint64_t key)
{
	const char *function = report_name(report, function_of_loop(&report->result->tree, key));
	const char *width = report_vector_words(report, report_frame(report, key_low(key)));
	scoped(free_pointer) char *name = spoken_name(function ? function : "");

	if (!width)
		return document_format(&report->document, "%s, outside loops", name);
	return document_format(&report->document, "%s, %s, %s", name,
			       report_name(report, key_low(key)), width);
}

static bool *selected_frames(const struct report *report)
{
	const struct tree *tree = &report->result->tree;
	bool *selected = allocate(tree->frames.count, sizeof *selected);

	for (node_id node = 1; node < tree->nodes.count; node++)
		selected[tree->nodes.items[node].frame] |=
			selection_has_node(&report->selection, node);
	return selected;
}

static void add_instructions(struct report *report, struct block *table, uint64_t key, double whole)
{
	const char *heading = loop_heading(report, key);
	double blank = report->for_people ? NAN : 0;

	vector_each(instruction, &report->result->instructions) {
		double seconds = instruction->cpu_seconds;
		if (loop_key(instruction) != key)
			continue;
		table_text(table, heading);
		table_number(table, seconds != 0 ? share_of(seconds, whole) : blank);
		table_number(table, seconds != 0 ? seconds : blank);
		table_text(table,
			   document_format(&report->document, "0x%" PRIx64, instruction->offset));
		table_text(table, report_text(report, instruction->text));
		table_text(table, report_frame(report, instruction->line)->line
					  ? report_name(report, instruction->line)
					  : NULL);
	}
}

struct error *view_disassembly(struct report *report)
{
	static const struct column columns[] = {
		{ "loop", .kind = COLUMN_GROUP },	{ "share", .kind = COLUMN_SHARE },
		{ "cpu_time", "CPU", COLUMN_SECONDS },	{ "offset", .kind = COLUMN_TEXT },
		{ "instruction", .kind = COLUMN_TEXT }, { "line", .kind = COLUMN_TEXT },
	};
	const struct result *result = report->result;

	if (report->request->ranks.count || report->request->threads.count)
		return error_new("instructions are kept for the whole run, not by rank or thread");

	double whole = quantity_total(result, quantity_of_metric(result, METRIC_CPU_TIME),
				      &(struct selection){ 0 });
	scoped(free_pointer) bool *selected = selected_frames(report);
	scoped(tally_release) struct tally loops = { 0 };
	struct block *table = report_table(report, "Hot instructions", columns, COUNT_OF(columns));

	vector_each(instruction, &result->instructions)
		if (selected[instruction->function] || selected[instruction->loop])
			tally_add(&loops, loop_key(instruction), instruction->cpu_seconds);
	tally_sort(&loops);
	vector_each(loop, &loops.entries)
		if (report_shows(report, loop->sum, loops.total))
			add_instructions(report, table, loop->key, whole);
	if (table_row_count(table))
		document_say(&report->document, BLOCK_NOTE,
			     "A sample often lands just after the instruction that is slow.");
	report_close_table(report, table, "No instructions were kept for this code.");
	return NULL;
}
