#include "runtime/jvm/signal/methods.h"

#include <string.h>

#include "base/hash.h"
#include "format/method_frames.h"
#include "runtime/signal/answers.h"
#include "runtime/signal/writer.h"

enum {
	HAS_LINE_TABLE = 1,
	LONG_LINE_STEP = 0xff,
	NAME_LIMIT = 1000 /* for each part; the rest is cut */
};

/* What keeps the kinds of key apart. */
enum question {
	ASKS_ID = 1,
	ASKS_FRAME,
	ASKS_IF_RECORDED
};

struct method_name {
	size_t size;
	char text[JAVA_NAME_PART_COUNT * (NAME_LIMIT + 1)];
};

/* An absent symbol gives an empty part. */
static bool add_part(struct reader *reader, struct method_name *name, uintptr_t symbol)
{
	size_t length = MIN(read_member(reader, symbol, hotspot.symbol_length), NAME_LIMIT);

	for (size_t done = 0, size; done < length; done += size) {
		size = MIN(length - done, READ_LIMIT);
		const uint8_t *bytes =
			read_bytes(reader, symbol + hotspot.symbol_body.offset + done, size);
		if (!bytes || strnlen((const char *)bytes, size) < size)
			return false;
		memcpy(name->text + name->size + done, bytes, size);
	}
	name->size += length;
	name->text[name->size++] = '\0';
	return length;
}

static uintptr_t pool_symbol(struct reader *reader, uintptr_t pool, size_t index)
{
	return index ? read_word(reader, pool + hotspot.pool_size + index * sizeof pool) : 0;
}

static bool read_name(struct reader *reader, uintptr_t const_method, struct method_name *name)
{
	uintptr_t pool = read_member(reader, const_method, hotspot.constants);
	size_t name_index = read_member(reader, const_method, hotspot.name_index);
	size_t signature_index = read_member(reader, const_method, hotspot.signature_index);
	uintptr_t class = read_member(reader, pool, hotspot.pool_class);
	size_t file_index = read_member(reader, pool, hotspot.pool_file_index) |
			    read_member(reader, class, hotspot.class_file_index);
	uintptr_t method = class ? pool_symbol(reader, pool, name_index) : 0;
	uintptr_t signature = class ? pool_symbol(reader, pool, signature_index) : 0;

	name->size = 0;
	if (!add_part(reader, name, read_member(reader, class, hotspot.class_name)) ||
	    !add_part(reader, name, method))
		return false;

	const char *parameters = name->text + name->size;
	if (!add_part(reader, name, signature) || *parameters != '(')
		return false;
	add_part(reader, name, pool_symbol(reader, pool, file_index));
	return true;
}

/* A forked child has a number of its own, and so tells again. */
static uint64_t key_of(enum question question, uintptr_t subject, uintptr_t detail)
{
	return hash_mix(hash_mix(hash_mix(process.number, (uint64_t)question << 32), subject),
			detail);
}

static void record_name(struct thread *thread, uintptr_t id, const struct method_name *name)
{
	uint64_t key = key_of(ASKS_IF_RECORDED, id, 0);

	if (answer_find(key, &(uintptr_t){ 0 }, 1))
		return;
	record_with_blob(thread, RECORD_METHOD, FIELDS(id), name->text, name->size);
	if (!thread->stopped)
		answer_keep(key, &id, 1);
}

static __attribute__((noinline)) uintptr_t method_id(struct reader *reader, uintptr_t const_method)
{
	uint64_t key = key_of(ASKS_ID, const_method, hotspot.class_generation);
	struct method_name name;
	uintptr_t id;

	if (answer_find(key, &id, 1))
		return id;
	if (!read_name(reader, const_method, &name))
		return 0;
	id = method_id_of_hash(JAVA_METHODS, hash_bytes(0, name.text, name.size)) | 1;
	record_name(reader->thread, id, &name);
	answer_keep(key, &id, 1);
	return id;
}

static int32_t read_signed(struct reader *reader, uintptr_t *address)
{
	return (int32_t)zigzag_decode(read_compressed(reader, address));
}

/* The table follows the bytecode, as steps in the index and in the line. It need not be sorted. */
static uint32_t line_of(struct reader *reader, uintptr_t table, uint32_t index)
{
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;

	for (size_t left = UINT16_MAX; left; left--) {
		uint32_t step = read_number(reader, table++, 1);
		if (!step)
			break;
		start += step == LONG_LINE_STEP ? (uint32_t)read_signed(reader, &table) : step >> 3;
		line += step == LONG_LINE_STEP ? (uint32_t)read_signed(reader, &table) : step & 7;
		if (start == index)
			return line;
		if (start < index && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return best_line;
}

static uintptr_t frame_in(struct reader *reader, uintptr_t const_method, uintptr_t index)
{
	size_t code_size = read_member(reader, const_method, hotspot.code_size);
	uintptr_t table = const_method + hotspot.const_method_size + code_size;

	if (!const_method || index > code_size)
		return 0;
	bool has_lines = read_member(reader, const_method, hotspot.method_flags) & HAS_LINE_TABLE;
	uint32_t line = has_lines ? line_of(reader, table, index) : 0;
	uintptr_t id = method_id(reader, const_method);
	return id ? frame_of_method(JAVA_METHODS, id, line) : 0;
}

uintptr_t method_frame(struct reader *reader, uintptr_t method, uintptr_t place)
{
	uint64_t key = key_of(ASKS_FRAME, method, hash_mix(0, place) + hotspot.class_generation);
	uintptr_t frame;

	if (answer_find(key, &frame, 1))
		return frame;

	uintptr_t const_method = read_member(reader, method, hotspot.const_method);
	uintptr_t bytecode = const_method + hotspot.const_method_size;
	frame = frame_in(reader, const_method, place <= UINT16_MAX ? place : place - bytecode);
	if (frame)
		answer_keep(key, &frame, 1);
	return frame;
}
