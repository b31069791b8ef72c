/* Reading the ring of records that a perf event writes. */
#pragma once

#include <linux/perf_event.h>

#include "base/macros.h"

struct ring {
	struct perf_event_mmap_page *page; /* NULL if it is not mapped */
	size_t data_size;
};

/* Takes the most room between the two powers of two that may be locked. Returns false if none. */
bool ring_map(struct ring *ring, int event, size_t most_bytes, size_t least_bytes);
void ring_release(struct ring *ring);

/* Takes the next record, if any. `size` is of what `body` then holds, which may be cut. */
bool ring_next(struct ring *ring, struct perf_event_header *header, void *body, size_t capacity,
	       size_t *size);
