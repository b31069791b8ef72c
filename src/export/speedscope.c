/* speedscope's own format: shared frames, and for each thread its stacks with their weights. */
#include <jansson.h>

#include "base/printable.h"
#include "export/writer.h"

static void put_member(FILE *stream, const char *key, const char *text)
{
	scoped(vector_release) text_buffer printable = { 0 };

	buffer_add_printable(&printable, text);
	json_t *value = json_string_nocheck(buffer_text(&printable));
	fprintf(stream, "\"%s\":", key);
	json_dumpf(value, stream, JSON_ENCODE_ANY);
	json_decref(value);
}

/* Returns, by frame, its index + 1 among those written. */
static uint32_t *put_frames(FILE *stream, const struct tree *tree)
{
	uint32_t *indices = allocate(tree->frames.count, sizeof *indices), count = 0;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		uint32_t *index = &indices[tree->nodes.items[node].frame];
		if (*index)
			continue;
		fputs(count ? ",\n{" : "\n{", stream);
		*index = ++count;
		put_member(stream, "name", tree_text(tree, frame->name));
		if (frame->file) {
			fputc(',', stream);
			put_member(stream, "file", tree_text(tree, frame->file));
		}
		if (frame->line)
			fprintf(stream, ",\"line\":%u", frame->line);
		fputc('}', stream);
	}
	return indices;
}

static void put_stacks(FILE *stream, const struct tree *tree, const uint32_t *indices,
		       struct cell_span cells)
{
	scoped(vector_release) node_path path = { 0 };

	vector_each(cell, &cells) {
		fputs(cell == cells.items ? "\n" : ",\n", stream);
		path_to(&path, tree, cell->node);
		vector_each(node, &path) {
			putc_unlocked(node == path.items ? '[' : ',', stream);
			put_integer(stream, indices[tree->nodes.items[*node].frame] - 1);
		}
		putc_unlocked(']', stream);
	}
}

/* speedscope refuses a negative weight. */
static void put_weights(FILE *stream, struct cell_span cells)
{
	double total = 0;

	vector_each(cell, &cells) {
		if (cell > cells.items)
			putc_unlocked(',', stream);
		put_real(stream, MAX(cell->value, 0));
		total += MAX(cell->value, 0);
	}
	fputs("],\"startValue\":0,\"endValue\":", stream);
	put_real(stream, total);
}

struct error *export_speedscope(const struct export *export)
{
	const struct result *result = export->result;
	enum metric_unit unit = export->quantity.unit;
	scoped(vector_release) cell_list all = merged_cells(result, &export->quantity);
	struct cell_span rest = { all.items, all.count };
	FILE *stream = export->stream;
	const char *separator = "";

	if (!all.count)
		return error_new("the input has no %s", export->quantity.words);
	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",", stream);
	put_member(stream, "name", tree_text(&result->tree, result->facts.command));
	fputs(",\"exporter\":\"tarry\",\"shared\":{\"frames\":[", stream);
	scoped(free_pointer) uint32_t *indices = put_frames(stream, &result->tree);
	fputs("]},\"profiles\":[", stream);
	for (; rest.count; separator = ",") {
		scoped(free_pointer) char *title = location_title(result, rest.items->location);
		struct cell_span cells = take_location(&rest, rest.items->location);
		fprintf(stream, "%s\n{\"type\":\"sampled\",\"unit\":\"%s\",", separator,
			unit_is_time(unit)   ? "seconds"
			: unit == UNIT_BYTES ? "bytes"
					     : "none");
		put_member(stream, "name", title);
		fputs(",\"samples\":[", stream);
		put_stacks(stream, &result->tree, indices, cells);
		fputs("],\"weights\":[", stream);
		put_weights(stream, cells);
		fputc('}', stream);
	}
	fputs("]}\n", stream);
	return NULL;
}
