/* pprof's format: a sample for each call path and thread, with a value for each metric. */
#include <libdeflate.h>
#include <math.h>
#include <pprof.pb-c.h>
#include <string.h>

#include "export/protobuf/packing.h"
#include "export/writer.h"
#include "report/choose.h"

enum {
	SAMPLE_FIELD = 2,
	MAPPING_ID = 1,
	FASTEST = 1,
};

/* A frame of pprof's, called from another. */
struct step {
	uint32_t location;
	node_id caller;
};

struct series {
	struct cell_span cells;
	double scale;
};

struct writer {
	const struct export *export;
	const struct tree *tree;
	text_buffer bytes;
	struct string_table strings;
	struct map locations;
	bool *has_function; /* by frame */
	struct step *steps; /* by node: the innermost frame of its stack */
	VECTOR(struct series) columns;
	VECTOR(uint64_t) stack;
	VECTOR(int64_t) values;
};

static void writer_release(struct writer *writer)
{
	vector_release(&writer->bytes);
	string_table_release(&writer->strings);
	map_release(&writer->locations);
	free(writer->has_function);
	free(writer->steps);
	vector_release(&writer->columns);
	vector_release(&writer->stack);
	vector_release(&writer->values);
}

/* Appends a part of the profile that has just one item of one repeated field. */
#define PUT(writer, field, item)                             \
	({                                                   \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		__typeof__(*part_.field) item_ = (item);     \
		part_.n_##field = 1;                         \
		part_.field = &item_;                        \
		pack(&(writer)->bytes, &part_.base);         \
	})

static int64_t string_of(struct writer *writer, const char *text)
{
	uint32_t position;

	if (string_table_add(&writer->strings, text, SIZE_MAX, &position))
		PUT(writer, string_table, buffer_text(&writer->strings.latest));
	return position;
}

static void put_function(struct writer *writer, frame_id id)
{
	const struct frame *frame = &writer->tree->frames.items[id];
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = id;
	function.name = string_of(writer, tree_text(writer->tree, frame->name));
	function.filename = string_of(writer, tree_text(writer->tree, frame->file));
	function.start_line = frame->line;
	PUT(writer, function, &function);
	writer->has_function[id] = true;
}

static uint32_t location_of(struct writer *writer, frame_id function, uint32_t line_number)
{
	uint64_t *id = map_slot(&writer->locations, function, line_number);
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	if (*id)
		return *id;
	location.id = *id = writer->locations.count;
	if (!writer->has_function[function])
		put_function(writer, function);
	line.function_id = function;
	line.line = line_number;
	location.mapping_id = MAPPING_ID;
	location.n_line = 1;
	location.line = &(Pprof__Line *){ &line };
	PUT(writer, location, &location);
	return location.id;
}

/* A line, and a loop unless loops were asked for, is a position in the frame above it. */
static void find_steps(struct writer *writer)
{
	const struct tree *tree = writer->tree;
	scoped(free_pointer) node_id *holders = allocate(tree->nodes.count, sizeof *holders);
	bool shows_loops = writer->export->request->detail != DETAIL_FUNCTIONS;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		bool is_position =
			node_parent(tree, node) &&
			(frame->kind == FRAME_LINE || (frame->kind == FRAME_LOOP && !shows_loops));
		node_id holder = holders[node] =
			is_position ? holders[node_parent(tree, node)] : node;
		writer->steps[node] =
			(struct step){ location_of(writer, tree->nodes.items[holder].frame,
						   frame->line),
				       node_parent(tree, holder) };
	}
}

static void add_column(struct writer *writer, metric_id metric)
{
	struct quantity quantity = quantity_of_metric(writer->export->result, metric);
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	bool is_time = unit_is_time(quantity.unit);

	type.type = string_of(writer, quantity.id);
	type.unit = string_of(writer, is_time			    ? "nanoseconds"
				      : quantity.unit == UNIT_BYTES ? "bytes"
								    : "count");
	PUT(writer, sample_type, &type);
	vector_push(&writer->columns, (struct series){ result_cells(writer->export->result, metric),
						       is_time ? NS_PER_SECOND : 1 });
}

static void put_description(struct writer *writer)
{
	const struct result *result = writer->export->result;
	const char *command = tree_text(writer->tree, result->facts.command);
	scoped(free_pointer) char *program =
		text_format("%.*s", (int)strcspn(command, " "), command);
	Pprof__Profile profile = PPROF__PROFILE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	metric_id usual = default_quantity(result, "cpu_time").metric;

	string_of(writer, "");
	for (metric_id metric = 0; metric < result->metrics.count; metric++)
		if (metric == usual || (result_cells(result, metric).count &&
					unit_adds_up(result->metrics.items[metric].unit)))
			add_column(writer, metric);
	profile.default_sample_type = string_of(writer, quantity_of_metric(result, usual).id);
	profile.time_nanos = result->facts.start_unix_ns;
	profile.duration_nanos = MIN(result->facts.wall_seconds * NS_PER_SECOND, 0x1p62);
	pack(&writer->bytes, &profile.base);
	vector_each(warning, &result->warnings)
		PUT(writer, comment, string_of(writer, tree_text(writer->tree, *warning)));

	/* These tell pprof not to look for the binary. */
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	mapping.id = MAPPING_ID;
	mapping.filename = string_of(writer, program);
	PUT(writer, mapping, &mapping);
}

/* Takes the values of the location's next node. Returns ROOT_NODE if it has no more. */
static node_id take_values(struct writer *writer, location_id location)
{
	node_id node = UINT32_MAX;

	vector_each(column, &writer->columns)
		if (column->cells.count && column->cells.items->location == location)
			node = MIN(node, column->cells.items->node);
	writer->values.count = 0;
	vector_each(column, &writer->columns) {
		const struct cell *cell = column->cells.items;
		bool here = column->cells.count && cell->location == location && cell->node == node;
		double value = here ? cell->value * column->scale : 0;
		vector_push(&writer->values, llround(MAX(MIN(value, 0x1p62), -0x1p62)));
		if (here)
			column->cells = (struct cell_span){ cell + 1, column->cells.count - 1 };
	}
	return node == UINT32_MAX ? ROOT_NODE : node;
}

/* pprof drops a label of 0 that has no unit. */
static Pprof__Label label_of(struct writer *writer, const char *key, uint32_t number)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = string_of(writer, key);
	label.num = number;
	label.num_unit = string_of(writer, "count");
	return label;
}

static void put_samples(struct writer *writer, location_id id)
{
	enum {
		BYTES_PER_NUMBER = 10,
		OTHER_BYTES = 100
	};
	const struct location *location = &writer->export->result->locations.items[id];
	Pprof__Label rank = label_of(writer, "rank", location->rank);
	Pprof__Label thread = label_of(writer, "thread", location->thread);
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	sample.n_label = 2;
	sample.label = (Pprof__Label *[]){ &rank, &thread };
	for (node_id node; (node = take_values(writer, id));) {
		for (writer->stack.count = 0; node; node = writer->steps[node].caller)
			vector_push(&writer->stack, writer->steps[node].location);
		sample.n_location_id = writer->stack.count;
		sample.location_id = writer->stack.items;
		sample.n_value = writer->values.count;
		sample.value = writer->values.items;
		pack_as_field(&writer->bytes, SAMPLE_FIELD, &sample.base,
			      BYTES_PER_NUMBER * (sample.n_location_id + sample.n_value) +
				      OTHER_BYTES);
	}
}

static void put_compressed(FILE *stream, const text_buffer *bytes)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST);
	size_t bound = libdeflate_gzip_compress_bound(compressor, bytes->count);
	scoped(free_pointer) char *packed = allocate(bound, 1);

	fwrite(packed, 1,
	       libdeflate_gzip_compress(compressor, bytes->items, bytes->count, packed, bound),
	       stream);
	libdeflate_free_compressor(compressor);
}

struct error *export_pprof(const struct export *export)
{
	const struct tree *tree = &export->result->tree;
	scoped(writer_release) struct writer writer = {
		export, tree,
		.has_function = allocate(tree->frames.count, sizeof *writer.has_function),
		.steps = allocate(tree->nodes.count, sizeof *writer.steps)
	};

	put_description(&writer);
	find_steps(&writer);
	for (location_id id = 0; id < export->result->locations.count; id++)
		put_samples(&writer, id);
	put_compressed(export->stream, &writer.bytes);
	return NULL;
}
