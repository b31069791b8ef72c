/* Text that is built piece by piece. All zero is empty; vector_release() frees it. */
#pragma once

#include "base/vector.h"

typedef VECTOR(char) text_buffer;

void buffer_add(text_buffer *buffer, const char *bytes, size_t size);
void buffer_add_text(text_buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_add_format(text_buffer *buffer, const char *format, ...);

/* The contents as a string, which holds until the buffer changes. */
char *buffer_text(text_buffer *buffer);
