/* source: the program's lines beside what they cost. */
#include "base/text_buffer.h"
#include "model/tally.h"
#include "report/derive.h"
#include "report/view.h"

enum {
	CONTEXT_LINES = 3,
	TAB_WIDTH = 8
};

/* The lines that have a cost, keyed by file and line. */
struct line_costs {
	struct tally own;
	double *total;			     /* by position in `own`, plus 1: with callees */
	double *derived_own, *derived_total; /* likewise, if the report has a formula */
	struct tally files;
	struct map texts;
};

static void line_costs_release(struct line_costs *costs)
{
	tally_release(&costs->own);
	tally_release(&costs->files);
	map_release(&costs->texts);
	free(costs->total);
	free(costs->derived_own);
	free(costs->derived_total);
}

struct line_keys {
	const struct tree *tree;
	const uint32_t *by_node;
	size_t count;
};

static double *sum_own(const double *by_node, const void *context)
{
	const struct line_keys *keys = context;
	double *sums = allocate(keys->count, sizeof *sums);

	for (node_id node = 0; node < keys->tree->nodes.count; node++)
		sums[keys->by_node[node]] += by_node[node];
	return sums;
}

static double *sum_total(const double *by_node, const void *context)
{
	const struct line_keys *keys = context;
	return inclusive_by_key(keys->tree, by_node, keys->by_node, keys->count);
}

static void gather_lines(const struct report *report, struct line_costs *costs)
{
	const struct tree *tree = &report->result->tree;
	scoped(free_pointer) double *values =
		quantity_by_node(report->result, report->quantity, &report->selection);
	scoped(free_pointer) uint32_t *keys = allocate(tree->nodes.count, sizeof *keys);

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		if (frame->kind != FRAME_LINE || !frame->line)
			continue;
		keys[node] = 1 + tally_add(&costs->own, map_pair(frame->file, frame->line),
					   values[node]);
		tally_add(&costs->files, frame->file, values[node]);
	}

	const struct line_keys lines = { tree, keys, costs->own.entries.count + 1 };
	costs->total = sum_total(values, &lines);
	costs->derived_own = derive_full_rows(report, lines.count, sum_own, &lines);
	costs->derived_total = derive_full_rows(report, lines.count, sum_total, &lines);
	tally_sort(&costs->files);
	vector_each(line, &report->result->source_lines)
		*map_slot(&costs->texts, line->file, line->line) = line->text;
}

static int compare_keys(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

typedef VECTOR(uint64_t) key_list;

/* Each hot line and the known ones around it, as the rank of the file and the line. */
static key_list choose_lines(const struct report *report, const struct line_costs *costs,
			     double whole)
{
	key_list chosen = { 0 };

	vector_each(entry, &costs->own.entries) {
		uint32_t file = key_high(entry->key), hot = key_low(entry->key);
		if (!report_shows(report, costs->total[entry - costs->own.entries.items + 1],
				  whole))
			continue;
		uint32_t rank = *map_find(&costs->files.positions, 0, file) - 1;
		for (uint64_t line = hot - MIN(hot, CONTEXT_LINES);
		     line <= hot + 0ull + CONTEXT_LINES; line++)
			if (line == hot || map_find(&costs->texts, file, line))
				vector_push(&chosen, map_pair(rank, line));
	}
	vector_sort(&chosen, compare_keys);
	return chosen;
}

static const char *without_tabs(struct report *report, const char *text)
{
	scoped(vector_release) text_buffer spaced = { 0 };

	for (; *text; text++)
		do
			vector_push(&spaced, *text == '\t' ? ' ' : *text);
		while (*text == '\t' && spaced.count % TAB_WIDTH);
	return document_format(&report->document, "%s", buffer_text(&spaced));
}

static void add_line(struct report *report, struct block *table, const struct line_costs *costs,
		     string_id file, uint32_t line, double whole)
{
	const uint64_t *position = map_find(&costs->own.positions, 0, map_pair(file, line));
	const uint64_t *text = map_find(&costs->texts, file, line);
	double blank = report->for_people ? NAN : 0;
	double own = tally_of(&costs->own, map_pair(file, line));
	double total = position ? costs->total[*position] : 0;

	table_text(table, report_text(report, file));
	table_number(table, own != 0 ? share_of(own, whole) : blank);
	if (report->formula) {
		table_number(table, position && own != 0 ? costs->derived_own[*position] : NAN);
		table_number(table, total != 0 ? costs->derived_total[*position] : NAN);
	} else {
		table_number(table, own != 0 ? own : blank);
		table_number(table, total != 0 ? total : blank);
	}
	table_number(table, line);
	table_text(table, text ? without_tabs(report, report_text(report, *text)) : NULL);
}

static void add_gap(struct block *table, const char *file)
{
	table_text(table, file);
	for (size_t i = 2; i < table->columns.count; i++)
		table_number(table, NAN);
	table_text(table, "...");
}

struct error *view_source(struct report *report)
{
	scoped(line_costs_release) struct line_costs costs = { 0 };
	double whole = report_total(report, report->quantity);
	const struct column columns[] = {
		{ "file", .kind = COLUMN_GROUP },	  { "share", .kind = COLUMN_SHARE },
		quantity_column(report, "self", FOR_ALL), quantity_column(report, "total", FOR_ALL),
		{ "line", .kind = COLUMN_NUMBER },	  { "source", .kind = COLUMN_TEXT },
	};
	struct block *table =
		report_table(report, report_heading(report, "Source"), columns, COUNT_OF(columns));
	bool lacks_text = false;

	gather_lines(report, &costs);
	scoped(vector_release) key_list chosen = choose_lines(report, &costs, whole);
	vector_each(key, &chosen) {
		string_id file = costs.files.entries.items[key_high(*key)].key;
		bool same_file = key > chosen.items && key_high(key[-1]) == key_high(*key);
		if (same_file && key[-1] == *key)
			continue;
		if (same_file && key[-1] + 1 < *key && report->for_people)
			add_gap(table, report_text(report, file));
		lacks_text |= !map_find(&costs.texts, file, key_low(*key));
		add_line(report, table, &costs, file, key_low(*key), whole);
	}
	if (lacks_text)
		vector_push(&report->document.warnings,
			    "Some sources are missing or have changed since the run, so their text "
			    "is not shown (--search-path).");
	report_close_table(report, table,
			   "No hot code here has line numbers. Compile it with -g, or try --view "
			   "disassembly.");
	return NULL;
}
