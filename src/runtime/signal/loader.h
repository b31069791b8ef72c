/* Reading the dynamic loader's list of objects while another thread may be changing it. */
#pragma once

#include "runtime/signal/modules.h"

enum {
	PROGRAM_HEADER_LIMIT = 48
};

struct loaded_object {
	uintptr_t bias, header, start, end;
	size_t header_count;
	ElfW(Phdr) headers[PROGRAM_HEADER_LIMIT];
	char path[PATH_MAX]; /* absolute, or "[vdso]" */
};

/* Returns false if no object's segments span `address`. */
bool loader_find(uintptr_t address, struct loaded_object *object);

/* Copies the build id and returns its size; 0 if it has none. */
size_t loader_build_id(const struct loaded_object *object, uint8_t *out, size_t capacity);
