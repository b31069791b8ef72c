/* Names, paths and commands come from the measured program. Wherever they go, they stay text. */
#pragma once

#include "base/text_buffer.h"

/*
 * Appends `text` as valid UTF-8. Control characters, characters that reorder or break a line,
 * and bytes that are no character each become '?'.
 */
void buffer_add_printable(text_buffer *buffer, const char *text);

/* The terminal columns that printable text takes. */
size_t printable_width(const char *text, size_t size);

/* The size in bytes of the longest start of printable text that fits `width` columns. */
size_t printable_prefix(const char *text, size_t width);
