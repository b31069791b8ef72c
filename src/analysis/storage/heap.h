/* Locations by the time of their next business, earliest first. All zero is empty. */
#pragma once

#include "base/vector.h"

struct heap_entry {
	uint64_t ticks;
	uint32_t id; /* breaks ties */
};

typedef VECTOR(struct heap_entry) time_heap;

static inline bool heap_precedes(struct heap_entry a, struct heap_entry b)
{
	return a.ticks < b.ticks || (a.ticks == b.ticks && a.id < b.id);
}

static inline void heap_push(time_heap *heap, struct heap_entry entry)
{
	size_t at = heap->count;

	vector_push(heap, entry);
	for (; at && heap_precedes(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = entry;
}

/* Puts `entry` at index `at`, or as far below it as it belongs. */
static inline void heap_sink(time_heap *heap, size_t at, struct heap_entry entry)
{
	struct heap_entry *items = heap->items;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && heap_precedes(items[child + 1], items[child]);
		if (!heap_precedes(items[child], entry))
			break;
		items[at] = items[child];
	}
	items[at] = entry;
}

/* Makes a heap of entries in any order. */
static inline void heap_arrange(time_heap *heap)
{
	for (size_t at = heap->count / 2; at--;)
		heap_sink(heap, at, heap->items[at]);
}

static inline void heap_replace_first(time_heap *heap, struct heap_entry entry)
{
	heap_sink(heap, 0, entry);
}

static inline void heap_pop(time_heap *heap)
{
	heap->count--;
	heap_replace_first(heap, heap->items[heap->count]);
}
