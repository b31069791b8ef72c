/* The views of a comparison: by function, as a tree, and by call path. */
#include "analysis/findings/code_roles.h"
#include "model/short_name.h"
#include "model/tally.h"
#include "report/diff/view.h"
#include "report/rows.h"

enum {
	SUMMARY_ROWS = 10,
	LOSS_COLUMNS = 4, /* that people get; scripts get one for each size */
};

/* A loop or caller is named if it has this share of a function's change. */
#define MOST 0.6

static struct change row_change(const struct diff *diff, const double *by_run)
{
	return change_of(diff->comparison, by_run, last_side(diff->comparison));
}

/* A ratio's change matters by its relative size, and by how much of the weight the code has. */
static double ratio_weight(const struct diff *diff, const double *by_run, struct change change)
{
	const struct comparison *comparison = diff->comparison;
	double weight = MAX(fabs(side_mean(comparison, by_run, 0)),
			    fabs(side_mean(comparison, by_run, last_side(comparison))));
	double relative =
		fabs(change_amount(change)) / MAX(fabs(change.before), fabs(change.after));

	return weight * ((isfinite(relative) ? relative : 0) + 1e-12);
}

/* What orders a row and holds it to the threshold. People are spared what may be noise. */
static double row_weight(const struct diff *diff, const double *by_run)
{
	struct change change = row_change(diff, by_run);

	if (diff->for_people && diff->threshold > 0 && !change_is_real(change))
		return 0;
	if (diff->is_ratio)
		return ratio_weight(diff, by_run, change);
	return fabs(change_amount(change)) + 1e-12 * (fabs(change.before) + fabs(change.after));
}

static bool has_loss_column(const struct diff *diff, size_t side)
{
	return diff->comparison->scaling &&
	       (!diff->for_people || side + LOSS_COLUMNS > last_side(diff->comparison));
}

static struct block *change_table(const struct diff *diff, const char *heading)
{
	const struct comparison *comparison = diff->comparison;
	struct block *table = document_table(diff->document, BLOCK_TABLE, "rows", heading);
	enum column_kind kind = diff->kind;

	for (size_t side = 1; side < comparison->sides.count; side++) {
		const struct compared_run *run = comparison->sides.items[side].first;
		if (has_loss_column(diff, side))
			table_column(table,
				     (struct column){
					     document_format(diff->document, "loss_%zux%zu",
							     run->ranks, run->threads / run->ranks),
					     document_format(diff->document, "loss at %zu",
							     run->threads),
					     COLUMN_SHARE,
					     side == last_side(comparison) ? FOR_ALL
									   : FOR_WIDE_SCREENS });
	}
	table_column(table, (struct column){ "change", NULL, kind,
					     comparison->scaling ? FOR_SCRIPTS : FOR_ALL,
					     .shows_sign = true });
	table_column(table, (struct column){ "noise", NULL, kind,
					     comparison->scaling ? FOR_SCRIPTS : FOR_ALL });
	table_column(table, (struct column){ "significant", NULL, COLUMN_NUMBER, FOR_SCRIPTS });
	table_column(table,
		     (struct column){ "before", comparison->scaling ? "ideal" : NULL, kind });
	table_column(table,
		     (struct column){ "after", comparison->scaling ? "actual" : NULL, kind });
	return table;
}

static void change_cells(struct block *table, const struct diff *diff, const double *by_run)
{
	const struct comparison *comparison = diff->comparison;
	struct change change = row_change(diff, by_run);

	for (size_t side = 1; side < comparison->sides.count; side++)
		if (has_loss_column(diff, side))
			table_number(table,
				     share_of(change_amount(change_of(comparison, by_run, side)),
					      side_mean(comparison, comparison->wholes, side)));
	table_number(table, change_amount(change));
	table_number(table, change.noise);
	table_number(table, change_is_real(change));
	table_number(table, change.before);
	table_number(table, change.after);
}

static void close_table(const struct diff *diff, const struct block *table)
{
	if (!table_row_count(table))
		document_say(
			diff->document, BLOCK_PARAGRAPH,
			"No code changed beyond noise and by %g %% of the whole (--threshold).",
			100 * diff->threshold);
	else if (diff->threshold > 0)
		document_say(diff->document, BLOCK_NOTE,
			     "Changes within noise or below %g %% are left out (--threshold 0).",
			     100 * diff->threshold);
}

/* `rows` has a weight in each total. */
static row_order heaviest_first(const struct diff *diff, struct rows *rows, size_t depth_limit)
{
	rows->list.items[0].total = diff->whole;
	return rows_in_order(rows, &(struct report){ .threshold = diff->threshold }, depth_limit);
}

/* By function: the part of it, by `part_of` each node, that has most of its change; else 0. */
static frame_id *main_parts(const struct diff *diff, const frame_id *function_of,
			    const frame_id *part_of, const double *by_function)
{
	const struct comparison *comparison = diff->comparison;
	const struct tree *tree = &comparison->result.tree;
	scoped(tally_release) struct tally parts = { 0 };
	scoped(free_pointer) double *largest = allocate(tree->frames.count, sizeof *largest);
	frame_id *chosen = allocate(tree->frames.count, sizeof *chosen);

	for (node_id node = 1; !diff->is_ratio && node < tree->nodes.count; node++) {
		const double *by_run = values_at(comparison, comparison->values, node);
		double amount = side_mean(comparison, by_run, last_side(comparison)) -
				side_mean(comparison, by_run, 0);
		if (amount && part_of[node])
			tally_add(&parts, map_pair(function_of[node], part_of[node]), amount);
	}
	vector_each(part, &parts.entries) {
		frame_id function = key_high(part->key);
		double share =
			part->sum / change_amount(row_change(
					    diff, values_at(comparison, by_function, function)));
		if (isfinite(share) && share >= MOST && share > largest[function]) {
			largest[function] = share;
			chosen[function] = key_low(part->key);
		}
	}
	return chosen;
}

static const char *frame_name(const struct diff *diff, frame_id frame)
{
	const struct tree *tree = &diff->comparison->result.tree;

	return frame ? tree_text(tree, tree->frames.items[frame].name) : NULL;
}

static const char *whereabouts(const struct diff *diff, frame_id place, frame_id caller)
{
	if (place || !caller)
		return frame_name(diff, place);

	scoped(free_pointer) char *name = short_name(frame_name(diff, caller), BREVITY_TWO_SCOPES);
	return document_format(diff->document, "in %s", name);
}

/* Arrays by node. A runtime's loops mean nothing to the program's author, so they are no place. */
struct whereabouts {
	frame_id *function, *place, *caller;
};

static void whereabouts_release(struct whereabouts *of)
{
	free(of->function);
	free(of->place);
	free(of->caller);
}

static struct whereabouts whereabouts_find(const struct tree *tree)
{
	struct whereabouts of = { allocate(tree->nodes.count, sizeof(frame_id)),
				  allocate(tree->nodes.count, sizeof(frame_id)),
				  allocate(tree->nodes.count, sizeof(frame_id)) };
	scoped(code_roles_release) struct code_roles roles;

	code_roles_find(&roles, tree, DETAIL_LINES);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		node_id function = node_function(tree, node);
		of.function[node] = tree->nodes.items[function].frame;
		if (roles.named[function] == function)
			of.place[node] = tree->nodes.items[roles.place[node]].frame;
		of.caller[node] = tree->nodes.items[roles.named[node_parent(tree, function)]].frame;
	}
	return of;
}

static void add_functions(const struct diff *diff, const char *heading, size_t limit)
{
	const struct comparison *comparison = diff->comparison;
	size_t frame_count = comparison->result.tree.frames.count;
	scoped(whereabouts_release) struct whereabouts of =
		whereabouts_find(&comparison->result.tree);
	scoped(free_pointer) double *sums = comparison_by_key(comparison, of.function, frame_count);
	scoped(free_pointer) frame_id *places = main_parts(diff, of.function, of.place, sums);
	scoped(free_pointer) frame_id *callers = main_parts(diff, of.function, of.caller, sums);
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	for (frame_id id = 0; id < frame_count; id++)
		vector_push(
			&rows.list,
			(struct row){ .site.frame = id,
				      .total = row_weight(diff, values_at(comparison, sums, id)) });

	scoped(vector_release) row_order order = heaviest_first(diff, &rows, 1);
	struct block *table = change_table(diff, heading);
	table_column(table, (struct column){ "function", .kind = COLUMN_NAME });
	table_column(table, (struct column){ "where", "mostly", COLUMN_NAME });
	for (size_t i = 0; i < MIN(order.count, limit); i++) {
		frame_id id = rows.list.items[order.items[i].id].site.frame;
		change_cells(table, diff, values_at(comparison, sums, id));
		table_text(table, frame_name(diff, id) ?: NO_CALL_PATH);
		table_text(table, whereabouts(diff, places[id], callers[id]));
	}
	close_table(diff, table);
	if (order.count > limit)
		document_say(diff->document, BLOCK_NOTE, "%zu more changed: --view flat.",
			     order.count - limit);
}

void diff_summary(const struct diff *diff)
{
	add_functions(diff, NULL, SUMMARY_ROWS);
}

void diff_flat(const struct diff *diff)
{
	add_functions(diff, document_format(diff->document, "Flat: %s", diff->words), SIZE_MAX);
}

/* A caller is shown if a callee is, even when the changes below it cancel. */
void diff_top_down(const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	const struct tree *tree = &comparison->result.tree;
	scoped(free_pointer) double *sums = comparison_with_callees(comparison);
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	vector_extend(&rows.list, tree->nodes.count);
	for (node_id node = tree->nodes.count - 1; node; node--) {
		struct row *row = &rows.list.items[node];
		struct row *parent = &rows.list.items[row->parent = node_parent(tree, node)];
		row->total = MAX(row->total, row_weight(diff, values_at(comparison, sums, node)));
		parent->total = MAX(parent->total, row->total);
	}
	vector_push(&rows.list, (struct row){ .total = row_weight(diff, comparison->values) });

	scoped(vector_release) row_order order =
		heaviest_first(diff, &rows, diff->request->shared.depth ?: SIZE_MAX);
	struct block *table =
		change_table(diff, document_format(diff->document, "Top-down: %s", diff->words));
	table_column(table, (struct column){ "depth", .kind = COLUMN_DEPTH });
	table_column(table, (struct column){ "name", .kind = COLUMN_NAME });
	vector_each(listed, &order) {
		bool pathless = listed->id == tree->nodes.count;
		change_cells(table, diff,
			     pathless ? comparison->values
				      : values_at(comparison, sums, listed->id));
		table_number(table, listed->depth);
		table_text(table, pathless ? NO_CALL_PATH : node_name(tree, listed->id));
	}
	close_table(diff, table);
}

/* The two weights on each line are what tools for differential flame graphs read. */
static void add_folded_paths(const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	struct block *table = document_table(diff->document, BLOCK_TABLE, "rows", NULL);
	enum column_kind kind = diff->kind;

	table_column(table, (struct column){ "callpath", .kind = COLUMN_PATH });
	table_column(table, (struct column){ "before", .kind = kind });
	table_column(table, (struct column){ "after", .kind = kind });
	for (node_id node = 0; node < comparison->result.tree.nodes.count; node++) {
		const double *by_run = values_at(comparison, comparison->values, node);
		table_path(table, node);
		table_number(table, side_mean(comparison, by_run, 0));
		table_number(table, side_mean(comparison, by_run, last_side(comparison)));
	}
}

void diff_paths(const struct diff *diff)
{
	const struct comparison *comparison = diff->comparison;
	scoped(rows_release) struct rows rows;

	rows_init(&rows);
	if (diff->request->shared.format->write == write_folded) {
		add_folded_paths(diff);
		return;
	}
	for (node_id node = 0; node < comparison->result.tree.nodes.count; node++)
		vector_push(&rows.list,
			    (struct row){ .total = row_weight(diff, values_at(comparison,
									      comparison->values,
									      node)) });

	scoped(vector_release) row_order order = heaviest_first(diff, &rows, 1);
	struct block *table =
		change_table(diff, document_format(diff->document, "Call paths: %s", diff->words));
	table_column(table, (struct column){ "callpath", "call path", COLUMN_PATH });
	vector_each(listed, &order) {
		change_cells(table, diff,
			     values_at(comparison, comparison->values, listed->id - 1));
		table_path(table, listed->id - 1);
	}
	close_table(diff, table);
}
