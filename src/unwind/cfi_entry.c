/* The entries of a CFI section, and the search for the one that covers an address. */
#include "unwind/bytes.h"
#include "unwind/cfi.h"

struct entry {
	struct cursor body;
	bool is_common;
	uint64_t common_offset; /* of an FDE's common entry, from the start of the section */
};

uintptr_t cfi_read_address(struct cursor *cursor, uint8_t encoding,
			   const struct unwind_table *table)
{
	uintptr_t here = (uintptr_t)cursor->at + table->relative_bias;
	uint64_t number = cursor_encoded(cursor, encoding);

	switch (encoding & ~ENCODING_FORMAT) {
	case 0:
		return number + table->absolute_bias;
	case ENCODING_FROM_HERE:
		return number + here;
	default:
		return cursor_fail(cursor);
	}
}

static bool read_entry(const struct unwind_table *table, struct cursor *section,
		       struct entry *entry)
{
	uint64_t length = cursor_unsigned(section, 4);
	bool is_wide = length == UINT32_MAX;

	if (is_wide)
		length = cursor_unsigned(section, 8);
	const uint8_t *body = cursor_bytes(section, length);
	if (section->failed)
		return false;
	entry->body = cursor_over(body, length);

	if (table->is_debug_frame) {
		entry->common_offset = cursor_unsigned(&entry->body, is_wide ? 8 : 4);
		entry->is_common = entry->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
	} else {
		uint64_t distance = cursor_unsigned(&entry->body, 4);
		entry->common_offset = (body - table->start) - distance;
		entry->is_common = distance == 0;
	}
	return !entry->body.failed;
}

static bool read_augmentation(const uint8_t *letters, struct cursor *body, struct fde *fde)
{
	fde->encoding = ENCODING_WORD;
	fde->is_signal_frame = bytes_equal(letters, "S", 2); /* as in .debug_frame */
	fde->has_augmentation = *letters == 'z';
	if (!fde->has_augmentation)
		return !*letters || fde->is_signal_frame;

	uint64_t size = cursor_uleb(body);
	const uint8_t *bytes = cursor_bytes(body, size);
	if (body->failed)
		return false;

	struct cursor data = cursor_over(bytes, size);
	while (*++letters) {
		if (*letters == 'R')
			fde->encoding = cursor_u8(&data);
		else if (*letters == 'S')
			fde->is_signal_frame = true;
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			cursor_encoded(&data, cursor_u8(&data));
	}
	return !data.failed;
}

static bool read_common(const struct unwind_table *table, uint64_t offset, struct fde *fde)
{
	struct cursor section = { .at = table->start, .end = table->end };
	struct entry entry;

	cursor_bytes(&section, offset);
	if (!read_entry(table, &section, &entry) || !entry.is_common)
		return false;

	struct cursor *body = &entry.body;
	uint8_t version = cursor_u8(body);
	const uint8_t *letters = body->at;
	while (cursor_u8(body))
		continue;
	if (version >= 4 && cursor_unsigned(body, 2) != WORD) /* address and segment sizes */
		return false;
	fde->code_factor = cursor_uleb(body);
	fde->data_factor = cursor_sleb(body);
	fde->return_column = version == 1 ? cursor_u8(body) : cursor_uleb(body);
	if (body->failed || !read_augmentation(letters, body, fde))
		return false;
	fde->common_program = cursor_over(body->at, cursor_left(body));
	return true;
}

bool cfi_read_fde(const struct unwind_table *table, struct cursor *section, struct fde *fde)
{
	struct entry entry;

	if (!read_entry(table, section, &entry) || entry.is_common ||
	    !read_common(table, entry.common_offset, fde))
		return false;

	struct cursor *body = &entry.body;
	fde->start = cfi_read_address(body, fde->encoding, table);
	fde->end = fde->start + cursor_encoded(body, fde->encoding);
	if (fde->has_augmentation)
		cursor_bytes(body, cursor_uleb(body));
	fde->program = cursor_over(body->at, cursor_left(body));
	return !body->failed && fde->start < fde->end;
}

bool cfi_find_fde(const struct unwind_table *table, uintptr_t pc, struct fde *fde)
{
	const struct unwind_index_entry *entry = table->entries;
	int64_t wanted = pc - table->pc_base;

	if (!table->count)
		return false;
	for (size_t count = table->count; count > 1; count -= count / 2)
		if (entry[count / 2].pc <= wanted)
			entry += count / 2;

	struct cursor section = { .at = table->start, .end = table->end };
	cursor_bytes(&section, table->fde_base + entry->fde - (uintptr_t)table->start);
	return cfi_read_fde(table, &section, fde) && fde->start <= pc && pc < fde->end;
}
