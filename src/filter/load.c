#include "filter/load.h"

#include <string.h>

#include "base/memory.h"
#include "base/text_buffer.h"

enum {
	TEXT_LIMIT = 64 << 20,
	SHOWN_WORD_LIMIT = 60
};

static struct error *read_text(text_buffer *text, const char *path)
{
	FILE *stream = fopen(path, "re");
	char piece[BUFSIZ];
	size_t size;

	if (!stream)
		return error_errno("cannot read the filter %s", path);
	while (text->count <= TEXT_LIMIT && !feof(stream) && !ferror(stream) &&
	       (size = fread(piece, 1, sizeof piece, stream)))
		buffer_add(text, piece, size);

	struct error *err = ferror(stream) ? error_errno("cannot read the filter %s", path) : NULL;
	fclose(stream);
	return text->count > TEXT_LIMIT && !err
		       ? error_new("the filter %s is larger than %d MiB", path, TEXT_LIMIT >> 20)
		       : err;
}

struct error *filter_load(struct filter *filter, const char *path)
{
	scoped(vector_release) text_buffer text = { 0 };
	struct filter_fault fault;

	TRY(read_text(&text, path));
	uint8_t *room = allocate(filter_room(text.count), 1);
	if (filter_parse(filter, room, buffer_text(&text), text.count, &fault))
		return NULL;
	free(room);
	return error_new("%s:%zu: '%.*s' %s", path, fault.line,
			 (int)MIN(fault.word_length, SHOWN_WORD_LIMIT), fault.word, fault.reason);
}

void filter_release(struct filter *filter)
{
	free((void *)take(&filter->rules));
	filter->size = 0;
}

char *path_for_filters(const char *path)
{
	char *normal = allocate(strlen(path) + 2, 1), *end = normal;
	size_t depth = 0; /* of the names that a ".." can take back */

	if (*path == '/')
		*end++ = '/';

	char *start = end;
	for (size_t length; *path; path += length + !!path[length]) {
		length = strcspn(path, "/");
		bool goes_up = length == 2 && memcmp(path, "..", 2) == 0;
		if (goes_up && depth) {
			end = memrchr(start, '/', end - 1 - start);
			end = end ? end + 1 : start;
			depth--;
		} else if (length && (length > 1 || *path != '.')) {
			end = mempcpy(end, path, length);
			*end++ = '/';
			depth += !goes_up;
		}
	}
	end[end > start ? -1 : 0] = '\0';
	return normal;
}
