/* Allocation for host code. None of these fail: without memory the program says so and exits. */
#pragma once

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *block, size_t count, size_t size);

__attribute__((returns_nonnull)) char *text_copy(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
__attribute__((returns_nonnull))
PRINTF_LIKE(1, 0) char *text_vformat(const char *format, va_list arguments);

/* As open_memstream(). */
__attribute__((returns_nonnull)) FILE *memory_stream(char **text, size_t *size);

/* For scoped(): frees a pointer variable of any type. */
static inline void free_pointer(void *variable)
{
	free(*(void **)variable);
}
