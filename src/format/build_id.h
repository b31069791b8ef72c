/* Finding a build id, which the runtime and the collector both do. */
#pragma once

#include <link.h>
#include <string.h>

#include "base/cursor.h"

enum {
	BUILD_ID_LIMIT = 64
};

/* Copies it from the contents of a PT_NOTE segment and returns its size, or 0. */
static inline size_t build_id_in_notes(struct cursor notes, size_t alignment, uint8_t *out,
				       size_t capacity)
{
	while (cursor_left(&notes)) {
		uint64_t name_size = cursor_unsigned(&notes, 4), size = cursor_unsigned(&notes, 4);
		uint64_t type = cursor_unsigned(&notes, 4);
		const uint8_t *name =
			cursor_bytes(&notes, roundup(sizeof(ElfW(Nhdr)) + name_size, alignment) -
						     sizeof(ElfW(Nhdr)));
		const uint8_t *contents = cursor_bytes(&notes, size);

		if (name && contents && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0 && size <= capacity) {
			memcpy(out, contents, size);
			return size;
		}
		cursor_bytes(&notes, -size % alignment);
	}
	return 0;
}
