#include "export/export.h"

#include "base/plugin.h"
#include "base/progress.h"
#include "export/destination.h"
#include "export/writer.h"
#include "model/derived.h"
#include "model/tables.h"
#include "report/choose.h"

struct format {
	const char *name, *help;
	const char *signature; /* how its files start; NULL if it is a directory */
	const char *metric;    /* the default, if it holds just one */
	size_t depth_limit;    /* of a call path, if it has one */
	bool holds_events, keeps_lines;
	bool seeks; /* so it cannot go to a pipe */
	struct error *(*write)(const struct export *export);
	const char *plugin, *symbol; /* that has the writer, if `write` is NULL */
};

static const struct format formats[] = {
#define FORMAT(function, ...) { __VA_ARGS__, .write = function },
#define PLUGIN_FORMAT(name, function, ...) { __VA_ARGS__, .plugin = name, .symbol = #function },
#include "export/formats.def"
#undef PLUGIN_FORMAT
#undef FORMAT
};

const char *export_format_name(size_t index)
{
	return index < COUNT_OF(formats) ? formats[index].name : NULL;
}

const char *export_format_help(size_t index)
{
	return formats[index].help;
}

struct error *export_check(const struct export_request *request)
{
	const struct format *format = &formats[request->format];

	if (request->metric && !format->metric)
		return error_new("--to %s takes no --metric", format->name);
	return NULL;
}

/* Other formats have no root that can hold a value. */
static void name_the_root(struct result *result)
{
	struct tree *tree = &result->tree;
	node_id stand_in = ROOT_NODE;

	vector_each(cell, &result->cells) {
		if (cell->node)
			continue;
		if (!stand_in) {
			struct frame frame = { tree_string(tree, NO_CALL_PATH),
					       .kind = FRAME_MARKER };
			stand_in = tree_child(tree, ROOT_NODE, tree_frame(tree, frame));
		}
		cell->node = stand_in;
	}
}

/* Replaces the tree by its outline, in every table that refers to it. */
static void coarsen(struct result *result, const struct export *export)
{
	scoped(outline_release) struct outline outline;

	outline_for_export(&outline, export);
	for (const struct result_table *table = result_tables; *table->name; table++) {
		struct table_rows rows = table_rows(result, table);
		for (const struct table_field *field = table->fields; field->kind; field++)
			for (size_t row = 0; field->kind == FIELD_NODE && row < rows.count; row++) {
				node_id *node = (void *)(rows.bytes + row * table->row_size +
							 field->offset);
				*node = outline.node_of[*node];
			}
	}

	__typeof__(result->tree.nodes) full = result->tree.nodes;
	result->tree.nodes = outline.tree.nodes;
	outline.tree.nodes = full;
	map_release(&result->tree.node_ids);
}

static struct error *load_sums(struct export *export, struct result *result, const char *input)
{
	const struct export_request *request = export->request;
	const struct format *format = &formats[request->format];

	TRY(input_load(result, input, &request->input));
	derived_store_sums(result);
	name_the_root(result);
	if (!format->keeps_lines)
		coarsen(result, export);
	result_seal(result);
	if (request->metric)
		TRY(choose_quantity(result, request->metric, &export->quantity));
	else
		export->quantity =
			default_quantity(result, format->metric ? format->metric : "time");
	if (format->metric && !unit_adds_up(export->quantity.unit))
		return error_new("%s cannot be added up, as --to %s needs", export->quantity.id,
				 format->name);
	return NULL;
}

static struct error *load_events(const struct export *export, struct result *result,
				 const char *input)
{
	TRY(input_open(export->trace, result, input, &export->request->input));
	if (result->facts.is_profile)
		return error_new(
			"%s is a profile, without the events that --to %s needs: try pprof, "
			"speedscope or cube",
			input, formats[export->request->format].name);
	return NULL;
}

static struct error *write_format(const struct format *format, const struct export *export)
{
	struct error *(*write)(const struct export *) = format->write;

	if (!write)
		TRY(plugin_find(format->plugin, format->symbol, (void **)&write));
	struct error *err = write(export);
	progress_end();
	return err ? error_wrap(err, "cannot write %s", export->request->output) : NULL;
}

struct error *export_input(const char *input, const struct export_request *request)
{
	const struct format *format = &formats[request->format];
	scoped(destination_release) struct destination destination = { 0 };
	scoped(result_release) struct result result;
	scoped(trace_release) struct trace trace = { 0 };
	struct export export = { request, &result, format->holds_events ? &trace : NULL,
				 .depth_limit = format->depth_limit };

	result_init(&result);
	TRY(format->signature
		    ? destination_open_file(&destination, request->output, input,
					    request->force ? "" : format->signature, format->seeks)
		    : destination_open_directory(&destination, request->output));
	TRY(format->holds_events ? load_events(&export, &result, input)
				 : load_sums(&export, &result, input));
	vector_each(warning, &result.warnings)
		say("%s", tree_text(&result.tree, *warning));
	export.stream = destination.stream;
	export.path = destination.path;
	TRY(write_format(format, &export));
	return destination_commit(&destination);
}
