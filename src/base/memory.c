#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_BLOCK = 4 << 20
};

static void *or_exit(void *block)
{
	if (block)
		return block;
	fputs("tarry: out of memory\n", stderr);
	_exit(EXIT_FAILURE);
}

/* Faults take most of the time that filling a large block does, and huge pages need few. */
static void *with_huge_pages(void *block, size_t size)
{
	if (size >= HUGE_BLOCK) {
		size_t offset = (uintptr_t)block % getpagesize();
		madvise((char *)block - offset, offset + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *allocate(size_t count, size_t size)
{
	return with_huge_pages(or_exit(calloc(count ? count : 1, size)), count * size);
}

void *reallocate(void *block, size_t count, size_t size)
{
	return with_huge_pages(or_exit(reallocarray(block, count ? count : 1, size)), count * size);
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
