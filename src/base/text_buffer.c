#include "base/text_buffer.h"

#include <string.h>

void buffer_add(text_buffer *buffer, const char *bytes, size_t size)
{
	vector_reserve(buffer, buffer->count + size);
	memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

void buffer_add_text(text_buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_format(text_buffer *buffer, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *text = text_vformat(format, arguments);
	va_end(arguments);
	buffer_add_text(buffer, text);
}

char *buffer_text(text_buffer *buffer)
{
	vector_reserve(buffer, buffer->count + 1);
	buffer->items[buffer->count] = '\0';
	return buffer->items;
}
