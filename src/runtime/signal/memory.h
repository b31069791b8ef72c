/* Memory without the C library's allocator, and reads that cannot fault. errno is kept. */
#pragma once

#include "base/macros.h"

/* Zeroed pages, or NULL. */
void *pages_allocate(size_t size);
void pages_free(void *pages, size_t size);

/* Returns false if any of the bytes cannot be read. */
bool memory_read_checked(uintptr_t address, void *out, size_t size);
