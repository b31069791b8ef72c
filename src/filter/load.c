#include "filter/load.h"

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
