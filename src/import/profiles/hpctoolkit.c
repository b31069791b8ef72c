/*
 * HPCToolkit's meta.db holds the metrics and the tree of contexts, and profile.db each thread's
 * values. Both are structures that point at each other by offset.
 */
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <string.h>

#include "base/cursor.h"
#include "import/bounds.h"
#include "import/profile.h"
#include "import/profiles/lines.h"
#include "import/profiles/profiles.h"
#include "import/signature.h"

#define MAGIC "HPCTOOLKIT"

/* Where a file's header points at its sections. */
enum {
	META_GENERAL = 0x18,
	META_KIND_NAMES = 0x28,
	META_METRICS = 0x38,
	META_CONTEXTS = 0x48,
	PROFILE_INFORMATION = 0x18,
};

enum {
	VERSION = 4,
	SCOPE_EXECUTION = 2,
	ENTRY_UNKNOWN = 0,
	RELATION_INLINED = 2,
	HAS_FUNCTION = 1,
	HAS_SOURCE = 2,
	CONTEXT_SIZE = 0x20,
	VALUE_SIZE = 10,
	INDEX_SIZE = 12,
};

enum lexical_type {
	LEXICAL_FUNCTION,
	LEXICAL_LOOP,
	LEXICAL_LINE,
};

/* Reads outside it give zeros and set `failed`. */
struct database {
	struct mapped_file file;
	bool failed;
	uint64_t budget; /* of bytes to visit: offsets may lead to the same ones over and over */
};

struct context {
	node_id node;
	uint32_t parent; /* its position + 1, or 0 */
	double own;	 /* of the metric and thread being read */
};

struct value {
	uint32_t context;
	double inclusive;
};

struct measure {
	metric_id metric;
	VECTOR(struct value) values; /* of the thread being read */
};

struct reader {
	struct result *result;
	struct tree *tree;
	const char *directory;
	struct database meta, profiles;
	VECTOR(struct measure) measures;
	uint16_t *measure_of; /* by HPCToolkit's id of inclusive values: position + 1 */
	VECTOR(struct context) contexts;
	struct map context_positions, frames;
};

static void reader_release(struct reader *reader)
{
	vector_each(measure, &reader->measures)
		vector_release(&measure->values);
	vector_release(&reader->measures);
	free(reader->measure_of);
	vector_release(&reader->contexts);
	map_release(&reader->context_positions);
	map_release(&reader->frames);
}

static const uint8_t *array_at(struct database *database, uint64_t offset, uint64_t count,
			       uint64_t stride)
{
	uint64_t size;

	database->failed |= __builtin_mul_overflow(count, stride, &size) ||
			    offset > database->file.size || size > database->file.size - offset ||
			    size > database->budget;
	if (database->failed)
		return NULL;
	database->budget -= size;
	return database->file.bytes + offset;
}

static uint64_t number_at(struct database *database, uint64_t offset, size_t size)
{
	const uint8_t *bytes = array_at(database, offset, 1, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static uint64_t pointer_at(struct database *database, uint64_t offset)
{
	return number_at(database, offset, 8);
}

/* The string that the pointer at `offset` leads to. */
static const char *text_at(struct database *database, uint64_t offset)
{
	uint64_t start = pointer_at(database, offset);
	const char *text = start ? (const char *)array_at(database, start, 1, 1) : NULL;

	return text && array_at(database, start, strnlen(text, database->file.size - start) + 1, 1)
		       ? text
		       : "";
}

static struct error *database_open(struct database *database, struct mapped_file file,
				   const char *name, const char *format)
{
	size_t magic = strlen(MAGIC), tag = strlen(format);
	scoped(free_pointer) char *footer = text_format("_%s.db", format);

	*database = (struct database){ file, .budget = EXPANSION_LIMIT * file.size };
	if (file.size < magic + tag + 2 + strlen(footer) || memcmp(file.bytes, MAGIC, magic) != 0 ||
	    memcmp(file.bytes + magic, format, tag) != 0)
		return error_new("%s is not HPCToolkit's", name);
	if (file.bytes[magic + tag] != VERSION)
		return error_new("%s has version %d, and tarry reads version %d", name,
				 file.bytes[magic + tag], VERSION);
	if (memcmp(file.bytes + file.size - strlen(footer), footer, strlen(footer)) != 0)
		return error_new("%s is cut short", name);
	return NULL;
}

static struct error *add_measure(struct reader *reader, const char *name, uint16_t id)
{
	static const char meaning[] = "As HPCToolkit's samples found it.";
	struct result *result = reader->result;
	struct measure measure = { 0 };
	enum metric_unit unit = ends_with(name, "(sec)") || ends_with(name, "(s)") ? UNIT_SECONDS
				: ends_with(name, "(B)")			   ? UNIT_BYTES
										   : UNIT_COUNT;

	if (strcmp(name, "REALTIME (sec)") == 0)
		profile_adopt_metric(result, METRIC_TIME, name, meaning);
	else if (strcmp(name, "CPUTIME (sec)") == 0)
		profile_adopt_metric(result, METRIC_CPU_TIME, name, meaning);
	if (reader->measures.count == METRIC_LIMIT)
		return too_many("metrics", METRIC_LIMIT);
	TRY(profile_metric(result, name, unit, meaning, &measure.metric));
	vector_push(&reader->measures, measure);
	reader->measure_of[id] = reader->measures.count;
	return NULL;
}

/*
 * Of each metric's scopes, the inclusive one is read. Values as measured lie partly on contexts
 * that meta.db leaves out, such as instructions.
 */
static struct error *read_metrics(struct reader *reader)
{
	struct database *meta = &reader->meta;
	uint64_t section = pointer_at(meta, META_METRICS), metric = pointer_at(meta, section);
	uint64_t count = number_at(meta, section + 8, 4), stride = number_at(meta, section + 12, 1);
	uint64_t scope_stride = number_at(meta, section + 13, 1);

	for (; count-- && !meta->failed; metric += stride) {
		uint64_t scope = pointer_at(meta, metric + 8);
		for (size_t left = number_at(meta, metric + 24, 2); left-- && !meta->failed;
		     scope += scope_stride)
			if (number_at(meta, pointer_at(meta, scope) + 8, 1) == SCOPE_EXECUTION)
				TRY(add_measure(reader, text_at(meta, metric),
						number_at(meta, scope + 8, 2)));
	}
	return NULL;
}

/* Sources that were copied into the database have paths relative to it. The caller frees it. */
static char *source_path(struct reader *reader, uint64_t file)
{
	const char *path = file ? text_at(&reader->meta, file + 8) : "";

	return reader->directory && starts_with(path, "src/")
		       ? text_format("%s/%s", reader->directory, path)
		       : text_copy(*path == '[' ? "" : path);
}

/* "PMPI_Send [libmpi.so.12]" is MPI_Send, unless an MPI call leads to it. */
static struct frame function_frame(struct reader *reader, uint64_t function, bool within_mpi)
{
	struct database *meta = &reader->meta;
	uint64_t module = pointer_at(meta, function + 8);
	const char *name = text_at(meta, function),
		   *binary = module ? text_at(meta, module + 8) : "";
	const char *binary_name = strrchr(binary, '/') ? strrchr(binary, '/') + 1 : binary;
	scoped(free_pointer) char *suffix = text_format(" [%s]", binary_name);
	scoped(free_pointer) char *source = source_path(reader, pointer_at(meta, function + 24));
	scoped(free_pointer) char *address =
		text_format("<%s+0x%" PRIx64 ">", binary_name, pointer_at(meta, function + 16));

	if (!*name || starts_with(name, "<unknown procedure>"))
		name = address;
	struct slice text = { name, name + strlen(name) };
	slice_drop(&text, suffix);
	text.at += !within_mpi && starts_with(name, "PMPI_");

	struct frame frame = profile_function(reader->tree, text.at, slice_size(text));
	frame.module = tree_string(reader->tree, binary);
	frame.file = tree_string(reader->tree, source);
	frame.line = number_at(meta, function + 32, 4);
	return frame;
}

/* 0 for a context that adds nothing to its parent: an instruction, or a line that is not known. */
static frame_id context_frame(struct reader *reader, uint64_t context, bool within_mpi)
{
	struct database *meta = &reader->meta;
	unsigned flags = number_at(meta, context + 20, 1), type = number_at(meta, context + 22, 1);
	uint64_t flex = context + CONTEXT_SIZE, source = flex + (flags & HAS_FUNCTION ? 8 : 0);
	bool inlined = number_at(meta, context + 21, 1) == RELATION_INLINED;
	bool is_function = type == LEXICAL_FUNCTION;
	uint64_t subject = is_function ? (flags & HAS_FUNCTION ? pointer_at(meta, flex) : 0)
				       : (flags & HAS_SOURCE ? pointer_at(meta, source) : 0);
	uint32_t line = !is_function && subject ? number_at(meta, source + 8, 4) : 0;

	if (!is_function && (!line || type > LEXICAL_LINE))
		return 0;

	uint64_t *known = map_slot(&reader->frames,
				   map_pair(line, type << 2 | inlined << 1 | within_mpi), subject);
	if (*known)
		return *known;
	struct frame frame = { tree_string(reader->tree, "<unknown function>"),
			       .kind = FRAME_MARKER };
	if (!is_function) {
		scoped(free_pointer) char *path = source_path(reader, subject);
		frame = profile_place(reader->tree, type == LEXICAL_LOOP ? FRAME_LOOP : FRAME_LINE,
				      path, line);
	} else if (subject) {
		frame = function_frame(reader, subject, within_mpi);
		frame.kind = inlined ? FRAME_INLINED : FRAME_FUNCTION;
	}
	frame.paradigm = within_mpi ? PARADIGM_MPI : frame.paradigm;
	return *known = tree_frame(reader->tree, frame);
}

/* Entry points and contexts both start with their children and their id. */
static struct error *add_context(struct reader *reader, uint64_t offset, struct context context)
{
	uint64_t *position =
		map_slot(&reader->context_positions, number_at(&reader->meta, offset + 16, 4), 0);

	if (*position && !reader->meta.failed)
		return error_new("meta.db has two contexts with one id");
	if (reader->contexts.count == NODE_LIMIT)
		return too_many("call paths", NODE_LIMIT);
	vector_push(&reader->contexts, context);
	*position = reader->contexts.count;
	return NULL;
}

static struct error *read_contexts(struct reader *reader)
{
	struct database *meta = &reader->meta;
	struct tree *tree = reader->tree;
	scoped(vector_release) VECTOR(uint64_t) offsets = { 0 }; /* by position */
	uint64_t section = pointer_at(meta, META_CONTEXTS), entry = pointer_at(meta, section);

	for (size_t left = number_at(meta, section + 8, 2); left-- && !meta->failed;
	     entry += number_at(meta, section + 10, 1)) {
		struct frame lost = { tree_string(tree, "<unwind failed>"), .kind = FRAME_MARKER };
		bool is_lost = number_at(meta, entry + 20, 2) == ENTRY_UNKNOWN;
		TRY(add_context(reader, entry,
				(struct context){ is_lost ? profile_child(tree, ROOT_NODE, lost)
							  : ROOT_NODE }));
		vector_push(&offsets, entry);
	}
	for (uint32_t parent = 0; parent < offsets.count; parent++) {
		uint64_t child = pointer_at(meta, offsets.items[parent] + 8);
		uint64_t end = child + pointer_at(meta, offsets.items[parent]);
		node_id caller = reader->contexts.items[parent].node;
		bool within_mpi = node_frame(tree, caller)->paradigm == PARADIGM_MPI;

		for (; child < end && !meta->failed;
		     child += CONTEXT_SIZE + 8 * number_at(meta, child + 23, 1)) {
			frame_id frame = context_frame(reader, child, within_mpi);
			TRY(add_context(
				reader, child,
				(struct context){ frame ? tree_child(tree, caller, frame) : caller,
						  parent + 1 }));
			vector_push(&offsets, child);
		}
	}
	return NULL;
}

/* A thread is named by a tuple like NODE 0, RANK 3, THREAD 1. */
static struct location read_identity(struct reader *reader, uint64_t tuple)
{
	uint64_t names = pointer_at(&reader->meta, pointer_at(&reader->meta, META_KIND_NAMES));
	struct database *profiles = &reader->profiles;
	struct location location = { 0 };

	for (size_t i = 0, count = number_at(profiles, tuple, 2); i < count && !profiles->failed;
	     i++) {
		uint64_t id = tuple + 8 + 16 * i;
		const char *kind = text_at(&reader->meta, names + 8 * number_at(profiles, id, 1));
		uint32_t logical = number_at(profiles, id + 4, 4);

		if (strcmp(kind, "RANK") == 0) {
			location.rank = logical;
		} else if (strcmp(kind, "THREAD") == 0) {
			location.thread = logical;
		} else if (starts_with(kind, "GPU")) {
			location.kind = LOCATION_DEVICE_STREAM;
		} else if (strcmp(kind, "NODE") == 0) {
			scoped(free_pointer) char *host =
				text_format("host %" PRIx64, pointer_at(profiles, id + 8));
			location.host = tree_string(reader->tree, host);
		}
	}
	return location;
}

/* Takes each context's value off its parent's. */
static void add_cells(struct reader *reader, struct measure *measure, location_id location)
{
	struct context *contexts = reader->contexts.items;

	vector_each(value, &measure->values)
		contexts[value->context].own = value->inclusive;
	vector_each(value, &measure->values)
		if (contexts[value->context].parent)
			contexts[contexts[value->context].parent - 1].own -= value->inclusive;
	vector_each(value, &measure->values) {
		double own = contexts[value->context].own;
		if (!(fabs(own) <= 1e-11 * fabs(value->inclusive))) /* else it is rounding */
			result_add(reader->result, measure->metric, location,
				   contexts[value->context].node, own);
	}
	measure->values.count = 0;
}

static void read_values(struct reader *reader, uint64_t block, location_id location)
{
	struct database *profiles = &reader->profiles;
	uint64_t value_count = pointer_at(profiles, block),
		 count = number_at(profiles, block + 16, 4);
	const uint8_t *values =
		array_at(profiles, pointer_at(profiles, block + 8), value_count, VALUE_SIZE);
	const uint8_t *index =
		array_at(profiles, pointer_at(profiles, block + 24), count, INDEX_SIZE);

	for (uint64_t i = 0; values && index && i < count; i++, index += INDEX_SIZE) {
		uint64_t first, end = value_count;
		uint32_t id;

		memcpy(&id, index, sizeof id);
		memcpy(&first, index + sizeof id, sizeof first);
		if (i + 1 < count)
			memcpy(&end, index + INDEX_SIZE + sizeof id, sizeof end);
		if ((profiles->failed |= first > end || end > value_count))
			return;
		const uint64_t *position = map_find(&reader->context_positions, id, 0);
		for (; position && first < end; first++) {
			struct value value = { *position - 1 };
			uint16_t metric;
			memcpy(&metric, values + first * VALUE_SIZE, sizeof metric);
			if (!reader->measure_of[metric])
				continue;
			memcpy(&value.inclusive, values + first * VALUE_SIZE + sizeof metric, 8);
			vector_push(&reader->measures.items[reader->measure_of[metric] - 1].values,
				    value);
		}
	}
	vector_each(measure, &reader->measures)
		add_cells(reader, measure, location);
}

static struct error *read_threads(struct reader *reader)
{
	struct database *profiles = &reader->profiles;
	uint64_t section = pointer_at(profiles, PROFILE_INFORMATION);
	uint64_t first = pointer_at(profiles, section), count = number_at(profiles, section + 8, 4);
	uint64_t stride = MAX(number_at(profiles, section + 12, 1), 44), all_values = 0;
	scoped(vector_release) VECTOR(uint64_t) blocks = { 0 };
	scoped(free_pointer) location_id *ids = NULL;

	array_at(profiles, first, count, stride);
	for (uint64_t block = first; count-- && !profiles->failed; block += stride) {
		if (number_at(profiles, block + 40, 4) & 1) /* a summary of others */
			continue;
		all_values += MIN(pointer_at(profiles, block), profiles->file.size);
		vector_push(&blocks, block);
		vector_push(&reader->result->locations,
			    read_identity(reader, pointer_at(profiles, block + 32)));
	}
	profiles->failed |= all_values > profiles->file.size / VALUE_SIZE;
	TRY(profile_order_locations(reader->result, &ids));
	for (size_t i = 0; i < blocks.count; i++)
		read_values(reader, blocks.items[i], ids[i]);
	return NULL;
}

static struct error *decode(struct result *result, const char *directory, struct mapped_file meta,
			    struct mapped_file profiles)
{
	scoped(reader_release) struct reader reader = {
		result, &result->tree, directory,
		.measure_of = allocate(UINT16_MAX + 1, sizeof *reader.measure_of)
	};

	TRY(database_open(&reader.meta, meta, "meta.db", "meta"));
	TRY(database_open(&reader.profiles, profiles, "profile.db", "prof"));
	result->facts.source = tree_string(reader.tree, "HPCToolkit");
	result->facts.command = tree_string(
		reader.tree, text_at(&reader.meta, pointer_at(&reader.meta, META_GENERAL)));
	TRY(read_metrics(&reader));
	TRY(read_contexts(&reader));
	TRY(read_threads(&reader));
	if (reader.meta.failed || reader.profiles.failed)
		return error_new("%s is damaged: an offset or a size in it is impossible",
				 reader.meta.failed ? "meta.db" : "profile.db");
	return NULL;
}

struct error *hpctoolkit_decode(struct result *result, struct mapped_file meta,
				struct mapped_file profiles)
{
	return decode(result, NULL, meta, profiles);
}

bool hpctoolkit_recognises(const char *path, const struct stat *status UNUSED)
{
	return has_signature(path, 0, MAGIC);
}

struct error *hpctoolkit_import(struct result *result, const char *path,
				const struct import_options *options UNUSED)
{
	scoped(free_pointer) char *copy = text_copy(path);
	scoped(free_pointer) char *directory = realpath(dirname(copy), NULL);
	scoped(mapped_file_release) struct mapped_file meta = { 0 }, profiles = { 0 };

	if (!directory)
		return error_errno("cannot find its directory");
	scoped(free_pointer) char *meta_path = text_format("%s/meta.db", directory);
	scoped(free_pointer) char *profiles_path = text_format("%s/profile.db", directory);
	TRY(mapped_file_open(&meta, meta_path));
	TRY(mapped_file_open(&profiles, profiles_path));
	return decode(result, directory, meta, profiles);
}
