/* A growing array of any type. All zero is empty. Growth moves the items. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)                                                  \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                               \
	}

/* Returns `items` with room for `wanted` of them. */
__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t *capacity, size_t wanted,
						   size_t item_size);

#define vector_reserve(vector, wanted)                                                           \
	((vector)->items = likely((vector)->items && (wanted) <= (vector)->capacity)             \
				   ? (vector)->items                                             \
				   : vector_grow((vector)->items, &(vector)->capacity, (wanted), \
						 sizeof *(vector)->items))

/* vector_push(&v, item) or vector_push(&v, (struct point){ .x = 1 }). */
#define vector_push(vector, ...)                                      \
	({                                                            \
		__typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
		vector_reserve(vector, (vector)->count + 1);          \
		(vector)->items[(vector)->count++] = pushed_;         \
	})

/* A new last item, to be filled in place. In hot code that avoids a copy, which would stall. */
#define vector_append(vector) \
	(vector_reserve(vector, (vector)->count + 1), &(vector)->items[(vector)->count++])

/* Makes the vector at least `wanted` long; new items are zero. */
#define vector_extend(vector, wanted)                                                            \
	({                                                                                       \
		size_t wanted_ = (wanted);                                                       \
		if (unlikely(wanted_ > (vector)->count)) {                                       \
			vector_reserve(vector, wanted_);                                         \
			__builtin_memset((vector)->items + (vector)->count, 0,                   \
					 (wanted_ - (vector)->count) * sizeof *(vector)->items); \
			(vector)->count = wanted_;                                               \
		}                                                                                \
	})

/* Declares `item` as a pointer to each item in turn. */
#define vector_each(item, vector)                                    \
	for (__typeof__ (&*(vector)->items)(item) = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                         \
	((vector)->count > 1                                                                 \
		 ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
		 : (void)0)

/* Frees the items of a vector of any type and leaves it empty. Also for scoped(). */
void vector_release(void *vector);
