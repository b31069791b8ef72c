/* top-down, flat and bottom-up. */
#include "report/derive.h"
#include "report/rows.h"

enum {
	USUAL_CALLEE_DEPTH = 250, /* only a recursion goes deeper, and would fill many screens */
	USUAL_CALLER_DEPTH = 5,
	CALLER_ROW_LIMIT = 20 * 1000 * 1000
};

#define NOTHING_MEASURED "This metric has no value here."

static size_t depth_limit(const struct report *report, size_t usual)
{
	return report->request->depth ? report->request->depth : usual;
}

static const char *site_name(const struct report *report, struct site site)
{
	return site.frame ? report_name(report, site.frame) : NO_CALL_PATH;
}

/* What the root itself holds gets a row, so that the top rows add up to the whole. */
static row_id add_pathless_row(struct rows *rows)
{
	vector_push(&rows->list, (struct row){ 0 });
	return rows->list.count - 1;
}

static struct block *tree_table(struct report *report, const char *words, const char *first,
				const char *second)
{
	struct block *table = report_table(report, report_heading(report, words), NULL, 0);

	table_column(table, (struct column){ "share", .kind = COLUMN_SHARE });
	table_column(table, quantity_column(report, first, FOR_ALL));
	if (second)
		table_column(table, quantity_column(report, second, FOR_ALL));
	spread_columns(table, report);
	table_column(table, (struct column){ "depth", .kind = COLUMN_DEPTH });
	table_column(table, (struct column){ "name", .kind = COLUMN_NAME });
	return table;
}

/* `second` is NULL if the table has no such column. */
static void tree_row(struct block *table, const struct report *report, const struct rows *rows,
		     struct listed_row listed, const double *second)
{
	const struct row *row = &rows->list.items[listed.id];

	table_number(table, share_of(row->total, rows->list.items[0].total));
	table_number(table, rows->derived ? rows->derived[listed.id] : row->total);
	if (second)
		table_number(table, *second);
	spread_values(table, report, rows, row);
	table_number(table, listed.depth);
	table_text(table, site_name(report, row->site));
}

struct error *view_top_down(struct report *report)
{
	const struct tree *tree = &report->outline.tree;
	scoped(free_pointer) row_id *row_of = allocate(tree->nodes.count, sizeof *row_of);
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	vector_reserve(&rows.list, tree->nodes.count + 1);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct node *path = &tree->nodes.items[node];
		vector_push(&rows.list, (struct row){ path->parent, .site.frame = path->frame });
		row_of[node] = node;
	}
	row_of[ROOT_NODE] = add_pathless_row(&rows);
	rows_sum(&rows, report, row_of);
	rows_derive(&rows, report, row_of);

	size_t levels = depth_limit(report, report->for_people ? USUAL_CALLEE_DEPTH : SIZE_MAX);
	scoped(vector_release) row_order order = rows_in_order(&rows, report, levels);
	struct block *table = tree_table(report, "Top-down", "total", "self");
	bool is_cut = false;
	vector_each(listed, &order) {
		tree_row(table, report, &rows, *listed, &rows.list.items[listed->id].self);
		is_cut |= listed->depth + 1 == levels;
	}
	report_close_table(report, table, NOTHING_MEASURED);
	if (is_cut && !report->request->depth)
		document_say(&report->document, BLOCK_NOTE,
			     "Callees are shown to %zu levels (--depth).", levels);
	return NULL;
}

struct flat_rows {
	const struct tree *tree;
	const row_id *row_of;
	size_t count;
};

static double *sum_with_callees(const double *by_node, const void *context)
{
	const struct flat_rows *flat = context;
	double *sums = inclusive_by_key(flat->tree, by_node, flat->row_of, flat->count);

	sums[flat->row_of[ROOT_NODE]] = by_node[ROOT_NODE];
	return sums;
}

/* A function's own value includes its loops, which are the rows below it. */
struct error *view_flat(struct report *report)
{
	const struct tree *tree = &report->outline.tree;
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	scoped(free_pointer) row_id *row_of = rows_add_flat(&rows, tree);
	row_of[ROOT_NODE] = add_pathless_row(&rows);
	rows_sum(&rows, report, row_of);
	rows_derive(&rows, report, row_of);

	scoped(free_pointer) double *sums = report_sums(report, report->quantity);
	const struct flat_rows flat = { tree, row_of, rows.list.count };
	scoped(free_pointer) double *inclusive = sum_with_callees(sums, &flat);
	scoped(free_pointer) double *derived =
		derive_rows(report, flat.count, sum_with_callees, &flat);
	rows.also_shown_by = inclusive;

	scoped(vector_release) row_order order =
		rows_in_order(&rows, report, depth_limit(report, SIZE_MAX));
	struct block *table = tree_table(report, "Flat", "self", "total");
	table_column(table, (struct column){ "simd", NULL, COLUMN_TEXT, FOR_WIDE_SCREENS });
	vector_each(listed, &order) {
		const struct row *row = &rows.list.items[listed->id];
		tree_row(table, report, &rows, *listed,
			 &(derived ? derived : inclusive)[listed->id]);
		table_text(table, row->self != 0
					  ? report_vector_words(
						    report, report_frame(report, row->site.frame))
					  : NULL);
	}
	report_close_table(report, table, NOTHING_MEASURED);
	return NULL;
}

/* A value on its way up through its callers. */
struct climber {
	node_id origin, at;
	row_id row;
};

typedef VECTOR(struct climber) climber_list;

/* Moves each climber whose row is shown to a child row for the node that it is at. */
static void climb_one_level(const struct report *report, struct rows *rows, climber_list *climbers,
			    const double *values, double whole, row_id *row_of)
{
	size_t first_row = rows->list.count, kept = 0;

	vector_each(climber, climbers)
		climber->row =
			rows_child(rows, climber->row, site_of(&report->outline.tree, climber->at));
	map_release(&rows->ids);

	scoped(free_pointer) double *sums = allocate(rows->list.count - first_row, sizeof *sums);
	vector_each(climber, climbers) {
		sums[climber->row - first_row] += values[climber->origin];
		row_of[climber->origin] = climber->row;
	}
	vector_each(climber, climbers)
		if (report_shows(report, sums[climber->row - first_row], whole))
			climbers->items[kept++] = *climber;
	climbers->count = kept;
}

/* Leaves each function by its outermost call, so that no chain of callers has it twice. */
static void step_to_callers(const struct tree *tree, const node_id *outermost,
			    climber_list *climbers)
{
	size_t kept = 0;

	vector_each(climber, climbers) {
		climber->at = node_parent(tree, outermost[node_function(tree, climber->at)]);
		if (climber->at != ROOT_NODE)
			climbers->items[kept++] = *climber;
	}
	climbers->count = kept;
}

static struct error *invert_tree(const struct report *report, struct rows *rows, row_id *row_of,
				 size_t levels)
{
	const struct tree *tree = &report->outline.tree;
	scoped(free_pointer) double *values = report_sums(report, report->quantity);
	scoped(free_pointer) frame_id *frames = frames_by_node(tree);
	scoped(free_pointer) node_id *outermost =
		outermost_by_key(tree, frames, tree->frames.count);
	scoped(vector_release) climber_list climbers = { 0 };
	double whole = report_total(report, report->quantity);

	/* A formula's other operands may have values where its weight has none. */
	for (node_id node = 0; node < tree->nodes.count; node++)
		if (values[node] != 0 || report->formula)
			vector_push(&climbers, (struct climber){ node, node });
	for (; climbers.count && levels; levels--) {
		if (rows->list.count > CALLER_ROW_LIMIT)
			return error_new("this bottom-up view has over %d million rows: give "
					 "--threshold or --depth",
					 CALLER_ROW_LIMIT / 1000000);
		climb_one_level(report, rows, &climbers, values, whole, row_of);
		step_to_callers(tree, outermost, &climbers);
	}
	return NULL;
}

struct error *view_bottom_up(struct report *report)
{
	size_t levels = depth_limit(report, report->for_people ? USUAL_CALLER_DEPTH : SIZE_MAX);
	scoped(free_pointer) row_id *row_of =
		allocate(report->outline.tree.nodes.count, sizeof *row_of);
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	TRY(invert_tree(report, &rows, row_of, levels));
	rows_sum(&rows, report, row_of);
	rows_derive(&rows, report, row_of);

	scoped(vector_release) row_order order = rows_in_order(&rows, report, levels);
	struct block *table = tree_table(report, "Bottom-up", "self", NULL);
	table_column(table, (struct column){ "place", "at", COLUMN_NAME });
	vector_each(listed, &order) {
		tree_row(table, report, &rows, *listed, NULL);
		table_text(table, report_name(report, rows.list.items[listed->id].site.place));
	}
	report_close_table(report, table, NOTHING_MEASURED);
	if (order.count && !report->request->depth)
		document_say(&report->document, BLOCK_NOTE,
			     "Callers are shown to %d levels (--depth).", USUAL_CALLER_DEPTH - 1);
	return NULL;
}
