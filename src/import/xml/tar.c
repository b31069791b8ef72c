#include "import/xml/tar.h"

#include <string.h>

enum {
	BLOCK_SIZE = 512,
	NAME_SIZE = 100,
	SIZE_OFFSET = 124,
	SIZE_DIGITS = 12,
	TYPE_OFFSET = 156,
	MAGIC_OFFSET = 257,
};

static uint64_t digits_at(const uint8_t *text, size_t size, int base)
{
	char digits[24] = "";

	memcpy(digits, text, MIN(size, sizeof digits - 1));
	return strtoull(digits, NULL, base);
}

/* Members of 8 GiB and more have their size in binary, or in an extended header before them. */
static uint64_t stated_size(const uint8_t *header, struct cursor extended)
{
	const uint8_t *record =
		extended.at ? memmem(extended.at, cursor_left(&extended), " size=", 6) : NULL;
	uint64_t binary;

	if (record)
		return digits_at(record + 6, extended.end - record - 6, 10);
	if (!(header[SIZE_OFFSET] & 0x80))
		return digits_at(header + SIZE_OFFSET, SIZE_DIGITS, 8);
	memcpy(&binary, header + SIZE_OFFSET + SIZE_DIGITS - sizeof binary, sizeof binary);
	return __builtin_bswap64(binary);
}

struct error *tar_open(struct tar *tar, const uint8_t *bytes, size_t size)
{
	struct cursor rest = cursor_over(bytes, size), extended = { 0 };

	while (cursor_left(&rest) && *rest.at) {
		const uint8_t *header = cursor_bytes(&rest, BLOCK_SIZE);
		char name[NAME_SIZE + 1] = "";

		if (!header)
			return error_new("it is cut short");
		if (memcmp(header + MAGIC_OFFSET, "ustar", 5) != 0)
			return error_new("the tar header at byte %zu is damaged", header - bytes);
		memcpy(name, header, NAME_SIZE);
		uint64_t length = stated_size(header, extended);
		const uint8_t *contents = cursor_bytes(&rest, length);
		if (!contents)
			return error_new("it is cut short in its member %s", name);
		cursor_bytes(&rest, -length % BLOCK_SIZE);
		extended = header[TYPE_OFFSET] == 'x' ? cursor_over(contents, length)
						      : (struct cursor){ 0 };
		if (header[TYPE_OFFSET] && header[TYPE_OFFSET] != '0')
			continue;
		vector_push(&tar->members, cursor_over(contents, length));
		*map_slot(&tar->positions, string_pool_add(&tar->names, basename(name)), 0) =
			tar->members.count;
	}
	/* A missing member means zeros, so only the closing block shows that all are here. */
	return cursor_left(&rest) ? NULL : error_new("it is cut short");
}

struct cursor tar_member(struct tar *tar, const char *name)
{
	const uint64_t *position = map_find(&tar->positions, string_pool_add(&tar->names, name), 0);

	return position ? tar->members.items[*position - 1] : (struct cursor){ 0 };
}

void tar_release(struct tar *tar)
{
	string_pool_release(&tar->names);
	map_release(&tar->positions);
	vector_release(&tar->members);
}
