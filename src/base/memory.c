#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *block)
{
	if (block)
		return block;
	fputs("tarry: out of memory\n", stderr);
	_exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
	return or_exit(calloc(count ? count : 1, size));
}

void *reallocate(void *block, size_t count, size_t size)
{
	return or_exit(reallocarray(block, count ? count : 1, size));
}

char *text_copy(const char *text)
{
	return or_exit(strdup(text));
}

char *text_vformat(const char *format, va_list arguments)
{
	char *text;
	return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}

FILE *memory_stream(char **text, size_t *size)
{
	return or_exit(open_memstream(text, size));
}
