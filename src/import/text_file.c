#include "import/text_file.h"

#include <iconv.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "import/bounds.h"
#include "import/signature.h"

#define GZIP_MARK "\x1f\x8b"

enum {
	USUAL_EXPANSION = 16
};

static bool begins_with(struct mapped_file file, const char *mark)
{
	return file.size >= strlen(mark) && memcmp(file.bytes, mark, strlen(mark)) == 0;
}

/* Only the pages that are written take memory. */
static struct error *reserve(struct mapped_file *room, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes == MAP_FAILED)
		return error_errno("no room for its text");
	*room = (struct mapped_file){ bytes, size };
	return NULL;
}

/* `file` becomes the first `size` bytes of `room`. */
static void replace(struct mapped_file *file, struct mapped_file *room, size_t size)
{
	mapped_file_release(file);
	if (!size)
		return;
	*file = (struct mapped_file){ mremap((void *)room->bytes, room->size, size, 0), size };
	*room = (struct mapped_file){ 0 };
}

/* Files that were joined are several members. */
static enum libdeflate_result inflate_members(struct mapped_file packed, struct mapped_file room,
					      size_t *size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	enum libdeflate_result outcome = LIBDEFLATE_SUCCESS;

	for (*size = 0; !outcome && begins_with(packed, GZIP_MARK);) {
		size_t read = 0, written = 0;
		outcome = libdeflate_gzip_decompress_ex(inflater, packed.bytes, packed.size,
							(uint8_t *)room.bytes + *size,
							room.size - *size, &read, &written);
		packed = (struct mapped_file){ packed.bytes + read, packed.size - read };
		*size += written;
	}
	libdeflate_free_decompressor(inflater);
	return outcome;
}

static struct error *unpack(struct mapped_file *file)
{
	const size_t rooms[] = { USUAL_EXPANSION * file->size, expansion_budget(file->size) };

	for (size_t i = 0, size; i < COUNT_OF(rooms); i++) {
		scoped(mapped_file_release) struct mapped_file room = { 0 };
		TRY(reserve(&room, rooms[i]));
		enum libdeflate_result outcome = inflate_members(*file, room, &size);
		if (outcome == LIBDEFLATE_INSUFFICIENT_SPACE)
			continue;
		if (outcome)
			return error_new("its compressed data is damaged or cut short");
		replace(file, &room, size);
		return NULL;
	}
	return too_expansive();
}

static struct error *convert_utf16(struct mapped_file *file)
{
	scoped(mapped_file_release) struct mapped_file room = { 0 };

	TRY(reserve(&room, 2 * file->size));
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if (converter == (iconv_t)-1)
		return error_errno("cannot convert it from UTF-16");

	char *from = (char *)file->bytes, *to = (char *)room.bytes;
	size_t unread = file->size, unused = room.size;
	iconv(converter, &from, &unread, &to, &unused);
	iconv_close(converter);
	if (unread)
		return error_new("it starts as UTF-16, but byte %zu is not", file->size - unread);
	replace(file, &room, room.size - unused);
	return NULL;
}

static struct error *decode(struct mapped_file *file)
{
	if (begins_with(*file, GZIP_MARK))
		TRY(unpack(file));
	return begins_with(*file, "\xff\xfe") || begins_with(*file, "\xfe\xff")
		       ? convert_utf16(file)
		       : NULL;
}

struct error *text_file_open(struct mapped_file *file, const char *path)
{
	TRY(mapped_file_open(file, path));
	struct error *err = decode(file);
	if (err)
		mapped_file_release(file);
	return err;
}

bool text_file_is_named(const char *path, const char *suffix)
{
	scoped(free_pointer) char *packed = text_format("%s.gz", suffix);

	return ends_with(path, suffix) || ends_with(path, packed);
}
