#include "runtime/python/signal/code.h"

#include "base/hash.h"
#include "format/method_frames.h"
#include "runtime/signal/answers.h"
#include "runtime/signal/writer.h"

/* These are the same in all versions. */
enum {
	OBJECT_TYPE = 8,
	OBJECT_SIZE = 16,
	BYTES_START = 32,
	STRING_STATE = 32,
	STATE_WIDTH_SHIFT = 2,
	STATE_COMPACT = 1 << 5,
	STATE_ASCII = 1 << 6,
	INSTRUCTION_SIZE = 2,
};

enum {
	TEXT_LIMIT = 1000, /* bytes; the rest is cut */
	LINE_TABLE_LIMIT = 1 << 20,
	HASHED_LINES_LIMIT = 512,
	UTF8_LIMIT = 4,
};

/* What keeps the kinds of key apart. */
enum question {
	ASKS_FRAME = 'F',
	ASKS_IF_RECORDED = 'R',
};

/* The name and the file, each followed by a zero. */
struct names {
	size_t size;
	uint8_t text[2 * (TEXT_LIMIT + UTF8_LIMIT + 1)];
};

static void add_character(struct names *names, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	names->text[names->size++] = leads[following] | code >> 6 * following;
	while (following--)
		names->text[names->size++] = 0x80 | (code >> 6 * following & 0x3f);
}

/* A string's characters. */
struct text {
	uintptr_t start;
	size_t size, width;
};

static struct text text_of(struct python_reader *reader, uintptr_t string)
{
	size_t length = python_read_word(reader, string + OBJECT_SIZE);
	unsigned state = python_read(reader, string + STRING_STATE, 1);
	size_t width = state >> STATE_WIDTH_SHIFT & 7;
	uintptr_t start = string + (state & STATE_ASCII ? python.layout->text.ascii
							: python.layout->text.other);

	reader->failed |= !(state & STATE_COMPACT) || (width != 1 && width != 2 && width != 4);
	return (struct text){ start, MIN(length, TEXT_LIMIT) * width, width };
}

static void add_string(struct python_reader *reader, struct names *names, uintptr_t string)
{
	struct text text = text_of(reader, string);
	size_t end = names->size + TEXT_LIMIT;

	for (size_t at = 0; at < text.size && !reader->failed && names->size < end;
	     at += text.width)
		add_character(names, python_read(reader, text.start + at, text.width) ?: '?');
	names->text[names->size++] = '\0';
}

static uint64_t hash_string(struct python_reader *reader, uint64_t seed, uintptr_t string)
{
	struct text text = text_of(reader, string);

	return python_hash(reader, seed, text.start, text.size);
}

/* The size comes first, so that a memo never reads past the end of a shorter string. */
static void log_string(struct python_reader *reader, uintptr_t field)
{
	uintptr_t string = python_read_input(reader, field);
	struct text text = text_of(reader, string);

	python_read_input(reader, string + OBJECT_SIZE);
	python_read_input(reader, string + STRING_STATE);
	for (size_t at = 0; at < text.size; at += sizeof(uintptr_t))
		python_read_input(reader, text.start + at);
}

/* The rest of a line table. */
struct table {
	struct python_reader *reader;
	uintptr_t at, end;
};

static bool has_more(const struct table *table)
{
	return table->at < table->end && !table->reader->failed;
}

static uint8_t next_byte(struct table *table)
{
	return has_more(table) ? python_read(table->reader, table->at++, 1) : 0;
}

/* Pairs of steps in the offset and the line. Each leads to where the next line starts. */
static int32_t line_by_starts(struct table *table, int32_t line, intptr_t offset)
{
	while (has_more(table) && (offset -= next_byte(table)) >= 0)
		line += (int8_t)next_byte(table);
	return line;
}

/* Pairs of a range's size and the step to its line. */
static int32_t line_by_ranges(struct table *table, int32_t line, intptr_t offset)
{
	while (has_more(table) && offset >= 0) {
		offset -= next_byte(table);
		int8_t step = (int8_t)next_byte(table);
		line += step == INT8_MIN ? 0 : step;
	}
	return line;
}

/* Six bits a byte, the lowest first. The sign is the lowest bit of all. */
static int32_t next_signed(struct table *table)
{
	uint32_t bits = 0;

	for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 30; shift += 6) {
		byte = next_byte(table);
		bits |= (byte & 0x3f) << shift;
	}
	return bits & 1 ? -(int32_t)(bits >> 1) : (int32_t)(bits >> 1);
}

/* Only an entry's first byte has the top bit. It holds the entry's form and how much it covers. */
static int32_t line_by_locations(struct table *table, int32_t line, intptr_t offset)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS = 13,
		LONG_FORM = 14
	};

	while (has_more(table) && offset >= 0) {
		unsigned head = next_byte(table), form = head >> 3 & 0xf;
		if (!(head & 0x80))
			continue;
		offset -= (intptr_t)INSTRUCTION_SIZE * ((head & 7) + 1);
		if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += (int32_t)form - SAME_LINE;
		else if (form == NO_COLUMNS || form == LONG_FORM)
			line += next_signed(table);
	}
	return line;
}

struct code {
	uintptr_t name, file, lines, first_line;
};

/* Generated code often gets the very addresses of code that has just been freed, part for part. */
static uint64_t hash_code(struct python_reader *reader, const struct code *code)
{
	size_t size = python_read_word(reader, code->lines + OBJECT_SIZE);
	uint64_t hash = hash_mix(code->first_line << 32, size);

	hash = hash_string(reader, hash_string(reader, hash, code->name), code->file);
	return python_hash(reader, hash, code->lines + BYTES_START, MIN(size, HASHED_LINES_LIMIT));
}

static uint16_t line_at(struct python_reader *reader, const struct code *code, intptr_t offset)
{
	static int32_t (*const decoders[])(struct table *, int32_t, intptr_t) = {
		[LINES_BY_STARTS] = line_by_starts,
		[LINES_BY_RANGES] = line_by_ranges,
		[LINES_BY_LOCATIONS] = line_by_locations,
	};
	size_t size = python_read_word(reader, code->lines + OBJECT_SIZE);
	struct table table = { reader, code->lines + BYTES_START,
			       code->lines + BYTES_START + MIN(size, LINE_TABLE_LIMIT) };
	int32_t line =
		decoders[python.layout->line_table](&table, (int32_t)code->first_line, offset);

	return line > 0 && line <= UINT16_MAX ? line : 0;
}

/* A forked child has a number of its own, and so tells again. */
static uint64_t key_of(enum question question, uint64_t subject)
{
	return hash_mix(hash_mix(process.number, (uint64_t)question << 32), subject);
}

static __attribute__((noinline)) uintptr_t function_id(struct python_reader *reader,
						       const struct code *code)
{
	struct names names;

	names.size = 0;
	add_string(reader, &names, code->name);
	add_string(reader, &names, code->file);

	uintptr_t id = method_id_of_hash(PYTHON_METHODS,
					 hash_bytes(code->first_line, names.text, names.size));
	uint64_t key = key_of(ASKS_IF_RECORDED, id);
	if (!reader->failed && !answer_find(key, &(uintptr_t){ 0 }, 1)) {
		record_with_blob(reader->thread, RECORD_METHOD, FIELDS(id, code->first_line),
				 names.text, names.size);
		if (!reader->thread->stopped)
			answer_keep(key, &id, 1);
	}
	return id;
}

uintptr_t python_frame_at(struct python_reader *reader, uintptr_t object, intptr_t offset)
{
	const struct python_layout *layout = python.layout;
	uintptr_t frame;

	if (python_read_word(reader, object + OBJECT_TYPE) != python.code_type)
		return 0;

	struct code code = { python_read_input(reader, object + layout->code.name),
			     python_read_word(reader, object + layout->code.file),
			     python_read_input(reader, object + layout->code.lines),
			     python_read(reader, object + layout->code.first_line,
					 sizeof(int32_t)) };
	/* A memo has room for the names of the innermost frame only. */
	if (!reader->latest_code) {
		log_string(reader, object + layout->code.name);
		log_string(reader, object + layout->code.file);
	}
	if (object != reader->latest_code)
		reader->latest_hash = hash_code(reader, &code);
	reader->latest_code = object;

	uint64_t key = key_of(ASKS_FRAME, hash_mix(reader->latest_hash, offset));
	if (!reader->failed && answer_find(key, &frame, 1))
		return frame;
	frame = frame_of_method(PYTHON_METHODS, function_id(reader, &code),
				line_at(reader, &code, offset));
	if (reader->failed)
		return 0;
	if (!reader->thread->stopped)
		answer_keep(key, &frame, 1);
	return frame;
}
