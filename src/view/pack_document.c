/* A view of `tarry report`, with its sentences and tables as people read them. */
#include "model/short_name.h"
#include "report/view.h"
#include "view/resources.h"

enum {
	PAGE_WIDTH = 110,
	ROW_LIMIT = 2000,
	CALLERS_SHOWN = 3,
};

struct paths {
	const struct tree *tree;
	const node_id *node_of;
};

json_t *column_kind_json(enum column_kind kind)
{
	static const char *const names[] = {
		[COLUMN_SECONDS] = "seconds", [COLUMN_COUNT] = "count", [COLUMN_BYTES] = "bytes",
		[COLUMN_SHARE] = "share",     [COLUMN_RATIO] = "ratio", [COLUMN_NUMBER] = "number",
		[COLUMN_DEPTH] = "depth",     [COLUMN_TEXT] = "text",	[COLUMN_PROSE] = "prose",
		[COLUMN_GROUP] = "group",     [COLUMN_NAME] = "name",	[COLUMN_PATH] = "path",
	};

	return json_string(names[kind] ?: "number");
}

static json_t *brief_name(const char *name)
{
	scoped(free_pointer) char *brief = name ? spoken_name(name) : NULL;

	return printable_json(brief);
}

/* The function with its loop, and then its nearest callers. */
static json_t *path_of(struct paths paths, node_id node)
{
	const struct tree *tree = paths.tree;
	node_id function = node_function(tree, node), caller = function;
	json_t *callers = json_array();

	while (json_array_size(callers) < CALLERS_SHOWN &&
	       (caller = node_function(tree, node_parent(tree, caller))))
		json_array_append_new(callers, brief_name(node_name(tree, caller)));
	return json_pack("{sIsososo}", "node",
			 (json_int_t)(paths.node_of ? paths.node_of[node] : node), "text",
			 brief_name(node ? node_name(tree, function) : NO_CALL_PATH), "place",
			 printable_json(function != node ? node_name(tree, node) : NULL), "callers",
			 callers);
}

static json_t *number_of(const struct column *column, double number)
{
	if (!isfinite(number))
		return json_null();
	return json_pack("{sfss+}", "number", number, "text",
			 column->shows_sign && number > 0 ? "+" : "",
			 number_text(column->kind, number).text);
}

static json_t *cell_of(struct paths paths, const struct column *column, union value value)
{
	if (column->kind == COLUMN_PATH)
		return path_of(paths, value.node);
	if (column_is_numeric(column))
		return number_of(column, value.number);
	if (!value.text)
		return json_null();
	return json_pack("{so}", "text",
			 column->kind == COLUMN_NAME ? brief_name(value.text)
						     : printable_json(value.text));
}

static json_t *column_of(const struct column *column)
{
	return json_pack("{sosososb}", "key", printable_json(column->key), "title",
			 printable_json(column->title ?: column->key), "kind",
			 column_kind_json(column->kind), "signed", column->shows_sign);
}

static json_t *columns_of(const struct block *block)
{
	json_t *columns = json_array();

	vector_each(column, &block->columns)
		if (column->audience != FOR_SCRIPTS)
			json_array_append_new(columns, column_of(column));
	return columns;
}

static json_t *rows_of(struct paths paths, const struct block *block)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < MIN(table_row_count(block), ROW_LIMIT); i++) {
		const union value *values = table_row(block, i);
		json_t *row = json_array();
		vector_each(column, &block->columns)
			if (column->audience != FOR_SCRIPTS)
				json_array_append_new(
					row, cell_of(paths, column,
						     values[column - block->columns.items]));
		json_array_append_new(rows, row);
	}
	return rows;
}

static json_t *block_of(struct paths paths, const struct block *block)
{
	static const char *const kinds[] = {
		[BLOCK_TITLE] = "title",   [BLOCK_ALERT] = "alert", [BLOCK_PARAGRAPH] = "paragraph",
		[BLOCK_NOTE] = "note",	   [BLOCK_TABLE] = "table", [BLOCK_LIST] = "list",
		[BLOCK_RECORD] = "record",
	};

	return json_pack("{sssososososI}", "kind", kinds[block->kind], "key",
			 printable_json(block->key), "text", printable_json(block->text), "columns",
			 columns_of(block), "rows", rows_of(paths, block), "rowCount",
			 (json_int_t)table_row_count(block));
}

void pack_blocks(struct pack *pack, const struct document *document, const node_id *node_of)
{
	struct paths paths = { document->tree, node_of };
	json_t *blocks = json_array(), *warnings = json_array();

	vector_each(block, &document->blocks)
		json_array_append_new(blocks, block_of(paths, *block));
	vector_each(warning, &document->warnings)
		json_array_append_new(warnings, printable_json(*warning));
	pack_value(pack, "blocks", blocks);
	pack_value(pack, "warnings", warnings);
}

/* A view that does not suit the result says why in place of its tables. */
void pack_document(struct pack *pack, const struct result *result, size_t index)
{
	struct request request = { 0 };
	scoped(report_release) struct report report = { result, &request, .for_people = true,
							.on_page = true, .width = PAGE_WIDTH };
	struct error *err = request_set_view(&request, view_name(index)) ?: report_build(&report);

	if (err)
		document_say(&report.document, BLOCK_ALERT, "%s", error_message(err));
	error_free(err);
	pack_blocks(pack, &report.document, NULL);
}
