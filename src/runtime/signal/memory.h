/* Memory without the C library's allocator, and reads that cannot fault. errno is kept. */
#pragma once

#include <errno.h>

#include "base/macros.h"

enum {
	SMALLEST_PAGE = 4096
};

/* Zeroed pages, or NULL. */
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

/* Maps a whole file for reading, or returns NULL. pages_free() unmaps it. */
void *pages_of_file(const char *path, size_t *size);

/* Returns false if any of the bytes cannot be read. */
bool memory_read_checked(uintptr_t address, void *out, size_t size);

/* Several times quicker, but another thread may unmap the page before it is read. */
bool page_is_readable(uintptr_t address);

/* The same, but it trusts the page that `known_page` names, and notes a new one there. */
static inline bool page_is_readable_again(uintptr_t address, uintptr_t *known_page)
{
	uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE;

	if (!page || (*known_page != page && !page_is_readable(address)))
		return false;
	*known_page = page;
	return true;
}

static inline void errno_restore(const int *saved)
{
	errno = *saved;
}

/* Puts errno back when the scope ends. */
#define KEEP_ERRNO scoped(errno_restore) UNUSED const int kept_errno = errno
