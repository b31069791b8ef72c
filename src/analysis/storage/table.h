/*
 * Rows found by a key of two words. They lie in the order of their first use, so that walking a
 * table gives the same sums whatever the keys' values. All zero is empty; vector_each() works.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

#define KEYED(type)                                                   \
	struct {                                                      \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count, capacity;                               \
		struct map rows; /* key -> index plus 1 */            \
	}

/* The key's index. If the key is new, the last argument is its row. */
#define table_index(table, first, second, ...)                            \
	({                                                                \
		uint64_t *row_ = map_slot(&(table)->rows, first, second); \
		if (unlikely(!*row_)) {                                   \
			vector_push(table, __VA_ARGS__);                  \
			*row_ = (table)->count;                           \
		}                                                         \
		*row_ - 1;                                                \
	})

/* The same as a pointer, which holds until the next row is added. */
#define table_row(table, ...)                                    \
	({                                                       \
		size_t index_ = table_index(table, __VA_ARGS__); \
		&(table)->items[index_];                         \
	})

/* The key's row, or NULL. */
#define table_find(table, first, second)                                          \
	({                                                                        \
		const uint64_t *found_ = map_find(&(table)->rows, first, second); \
		found_ ? &(table)->items[*found_ - 1] : NULL;                     \
	})

/* For a table of any type. Also for scoped(). */
static inline void table_release(void *table)
{
	typedef KEYED(void) any_table;

	vector_release(table);
	map_release((struct map *)((char *)table + offsetof(any_table, rows)));
}

/* For crew/parcel.h. */
#define parcel_table(parcel, table) \
	(parcel_vector(parcel, table), parcel_map(parcel, &(table)->rows))
