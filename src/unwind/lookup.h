/* Where things lie in a thread's cache. */
#pragma once

#include "unwind/bytes.h"
#include "unwind/cache.h"

/*
 * A walk is one chain of dependent instructions, two loads a frame and this hash between them.
 * So it is a single AND, whose result the processor's addressing scales to a place in the table.
 */
static inline size_t step_home(uintptr_t return_address)
{
	return return_address & (STEP_COUNT - 1) * WORD;
}

static inline struct step *step_at(struct unwind_cache *cache, size_t home, size_t way)
{
	return (struct step *)((char *)cache->steps +
			       (home ^ way * WORD) * (sizeof(struct step) / WORD));
}

/* Neighbouring instructions mostly share a row, so they share a set of places. */
static inline size_t row_home(uintptr_t pc)
{
	return (pc >> 9 ^ pc >> 14) * CACHE_WAYS % ROW_COUNT;
}

/* The index of the row for the instruction at `pc`, or ROW_COUNT. */
static ALWAYS_INLINE size_t cache_find_row(const struct unwind_cache *cache, uintptr_t pc)
{
	size_t first = row_home(pc);

	for (size_t i = first; i < first + CACHE_WAYS; i++)
		if (unwind_range_holds(&cache->row_ranges[i], pc))
			return i;
	return ROW_COUNT;
}

static ALWAYS_INLINE const struct step *cache_row_step(const struct unwind_cache *cache,
						       uintptr_t pc)
{
	size_t i = cache_find_row(cache, pc);

	return i < ROW_COUNT ? &cache->row_steps[i] : NULL;
}

/* Makes the step of a cached row quick to find. Interrupted pcs are too many to deserve that. */
void cache_add_step(struct unwind_cache *cache, uintptr_t return_address);

/* Only sound return addresses have steps, if only empty ones. */
static inline bool cache_has_step(struct unwind_cache *cache, uintptr_t return_address)
{
	for (size_t way = 0; return_address && way < CACHE_WAYS; way++)
		if (step_at(cache, step_home(return_address), way)->return_address ==
		    return_address)
			return true;
	return false;
}

void cache_prefetch_trail(struct unwind_cache *cache);
