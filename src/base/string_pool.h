/* Strings stored once each and named by number. All zero is empty; id 0 is always "". */
#pragma once

#include "base/map.h"
#include "base/vector.h"

typedef uint32_t string_id;

struct string_pool {
	VECTOR(char) bytes; /* an id is the offset of a terminated string */
	struct map ids;	    /* (hash, number of earlier strings with that hash) -> id */
};

/* `text` may not point into the pool. NULL counts as "". */
string_id string_pool_add(struct string_pool *pool, const char *text);
string_id string_pool_add_bytes(struct string_pool *pool, const char *text, size_t length);
void string_pool_release(struct string_pool *pool);

/* Lets a pool find its strings again after `bytes` was filled from outside. */
void string_pool_reindex(struct string_pool *pool);

/* The pointer holds until the next string is added. */
static inline const char *string_pool_text(const struct string_pool *pool, string_id id)
{
	return id ? pool->bytes.items + id : "";
}
