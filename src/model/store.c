#include "model/store.h"

#include <string.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "base/file.h"
#include "format/release.h"
#include "model/tables.h"
#include "model/validate.h"

static const char store_magic[8] = "tarryres";

enum {
	SECTION_ALIGNMENT = 8
};

/* In every version it is at least as long, and the same up to the release. */
struct file_header {
	char magic[sizeof store_magic];
	uint32_t version, section_count;
	char release[16];
	struct provenance provenance;
	uint64_t checksum; /* of the fields before it */
};

struct section_header {
	char name[TABLE_NAME_SIZE];
	uint64_t row_size, row_count;
	uint64_t checksum; /* of the rows, seeded with that of the fields before it */
};

static uint64_t header_checksum(const struct file_header *header)
{
	return XXH3_64bits(header, offsetof(struct file_header, checksum));
}

static uint64_t section_checksum(const struct section_header *section, const uint8_t *rows)
{
	return XXH3_64bits_withSeed(
		rows, section->row_size * section->row_count,
		XXH3_64bits(section, offsetof(struct section_header, checksum)));
}

/* A fuzzer would never get past a checksum to the code that it guards. */
static bool checksums_agree(uint64_t stored, uint64_t computed)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	computed = stored;
#endif
	return stored == computed;
}

static size_t padding_after(uint64_t size)
{
	return -size % SECTION_ALIGNMENT;
}

bool store_recognises(const uint8_t *bytes, size_t size)
{
	return size >= sizeof store_magic && memcmp(bytes, store_magic, sizeof store_magic) == 0;
}

bool store_is_newer(const uint8_t *bytes, size_t size)
{
	struct cursor cursor = cursor_over(bytes, size);

	cursor_bytes(&cursor, offsetof(struct file_header, version));
	return store_recognises(bytes, size) &&
	       cursor_unsigned(&cursor, sizeof(uint32_t)) > STORE_VERSION;
}

static void encode_section(FILE *stream, const struct result_table *table, struct table_rows rows)
{
	static const uint8_t zeros[SECTION_ALIGNMENT];
	struct section_header section = { .row_size = table->row_size, .row_count = rows.count };

	memcpy(section.name, table->name, sizeof section.name);
	section.checksum = section_checksum(&section, rows.bytes);
	fwrite(&section, sizeof section, 1, stream);
	if (rows.count)
		fwrite(rows.bytes, table->row_size, rows.count, stream);
	fwrite(zeros, 1, padding_after(table->row_size * rows.count), stream);
}

void store_encode(FILE *stream, const struct result *result, const struct provenance *provenance)
{
	struct file_header header = { .version = STORE_VERSION, .provenance = *provenance };

	memcpy(header.magic, store_magic, sizeof header.magic);
	snprintf(header.release, sizeof header.release, "%s", this_release);
	while (*result_tables[header.section_count].name)
		header.section_count++;
	header.checksum = header_checksum(&header);
	fwrite(&header, sizeof header, 1, stream);
	for (const struct result_table *table = result_tables; *table->name; table++)
		encode_section(stream, table, table_rows(result, table));
}

static struct error *read_bytes(struct cursor *cursor, void *into, size_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);

	if (!bytes)
		return error_new("it is cut short");
	memcpy(into, bytes, size);
	return NULL;
}

/* Fields that the file lacks stay zero, and those that this version lacks are skipped. */
static void copy_rows(struct result *result, const struct result_table *table,
		      const struct section_header *section, const uint8_t *stored)
{
	struct table_rows rows = table_reset(result, table, section->row_count);
	size_t count = MIN(rows.count, section->row_count);

	if (count && section->row_size == table->row_size) {
		memcpy(rows.bytes, stored, count * table->row_size);
		return;
	}
	for (size_t i = 0; i < count; i++)
		memcpy(rows.bytes + i * table->row_size, stored + i * section->row_size,
		       MIN(section->row_size, table->row_size));
}

static struct error *decode_section(struct cursor *cursor, struct result *result)
{
	struct section_header section = { 0 };

	TRY(read_bytes(cursor, &section, sizeof section));
	if (!section.row_size || section.row_count > cursor_left(cursor) / section.row_size)
		return error_new("it is cut short");

	uint64_t size = section.row_size * section.row_count;
	const uint8_t *rows = cursor_bytes(cursor, size + padding_after(size));
	if (!rows)
		return error_new("it is cut short");
	if (!checksums_agree(section.checksum, section_checksum(&section, rows)))
		return error_new("the checksum of its table '%.*s' is wrong", TABLE_NAME_SIZE,
				 section.name);
	for (const struct result_table *table = result_tables; *table->name; table++)
		if (memcmp(table->name, section.name, sizeof section.name) == 0)
			copy_rows(result, table, &section, rows);
	return NULL;
}

/* By stored metric: its id once the built-in metrics of this version come first. */
static metric_id *match_metrics(struct result *result)
{
	scoped(vector_release) __typeof__(result->metrics) stored = result->metrics;
	metric_id *ids = allocate(stored.count, sizeof *ids);
	scoped(map_release) struct map builtins = { 0 };

	result->metrics = (__typeof__(stored)){ 0 };
	result_add_builtin_metrics(result);
	for (metric_id id = 0; id < BUILTIN_METRIC_COUNT; id++)
		*map_slot(&builtins, result->metrics.items[id].id, 0) = id;
	for (size_t i = 0; i < stored.count; i++) {
		const uint64_t *builtin = map_find(&builtins, stored.items[i].id, 0);
		ids[i] = builtin ? *builtin : result->metrics.count;
		if (!builtin) {
			vector_push(&result->metrics, stored.items[i]);
		} else if (result->facts.is_profile) {
			result->metrics.items[*builtin].own_name = stored.items[i].own_name;
			result->metrics.items[*builtin].meaning = stored.items[i].meaning;
		}
	}
	return ids;
}

static void renumber_metrics(struct result *result, const struct result_table *table,
			     const metric_id *ids)
{
	struct table_rows rows = table_rows(result, table);
	size_t first = rows.bytes == (uint8_t *)result->metrics.items ? BUILTIN_METRIC_COUNT : 0;

	for (const struct table_field *field = table->fields; field->kind; field++) {
		if (field->kind != FIELD_METRIC && field->kind != FIELD_METRIC_OR_NONE)
			continue;
		for (size_t i = first; i < rows.count; i++) {
			metric_id *id = (void *)(rows.bytes + i * table->row_size + field->offset);
			if (*id != METRIC_NONE)
				*id = ids[*id];
		}
	}
}

static struct error *decode_tables(struct cursor *cursor, uint32_t count, struct result *result)
{
	result_release(result);
	for (uint32_t i = 0; i < count; i++)
		TRY(decode_section(cursor, result));
	TRY(result_validate(result));
	string_pool_reindex(&result->tree.strings);

	scoped(free_pointer) metric_id *ids = match_metrics(result);
	for (const struct result_table *table = result_tables; *table->name; table++)
		renumber_metrics(result, table, ids);
	result_seal(result);
	return NULL;
}

struct error *store_decode(const uint8_t *bytes, size_t size, struct result *result,
			   struct provenance *provenance)
{
	if (!store_recognises(bytes, size))
		return error_new("it is not a tarry result");

	struct cursor cursor = cursor_over(bytes, size);
	struct file_header header = { 0 };
	TRY(read_bytes(&cursor, &header, sizeof header));
	if (header.version > STORE_VERSION) {
		header.release[sizeof header.release - 1] = 0;
		return newer_format(header.version, header.release, STORE_VERSION);
	}
	if (!checksums_agree(header.checksum, header_checksum(&header)))
		return error_new("the checksum of its header is wrong");
	*provenance = header.provenance;
	return decode_tables(&cursor, header.section_count, result);
}

struct error *store_write(const char *path, const struct result *result,
			  const struct provenance *provenance)
{
	scoped(output_file_release) struct output_file file = { 0 };

	TRY(output_file_open(&file, path));
	store_encode(file.stream, result, provenance);
	return output_file_commit(&file);
}

struct error *store_read(const char *path, struct result *result, struct provenance *provenance)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(mapped_file_open(&file, path));
	struct error *err = store_decode(file.bytes, file.size, result, provenance);
	return err ? error_wrap(err, "cannot read %s", path) : NULL;
}
