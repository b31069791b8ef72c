#include "base/string_pool.h"

#include <string.h>

static string_id append(struct string_pool *pool, const char *text, size_t length)
{
	size_t offset = MAX(pool->bytes.count, 1);

	vector_extend(&pool->bytes, offset + length + 1);
	memcpy(pool->bytes.items + offset, text, length);
	return offset;
}

/* Where the id of an equal string is, or belongs. */
static uint64_t *id_slot(struct string_pool *pool, const char *text, size_t length)
{
	uint64_t hash = hash_bytes(0, text, length) >> 1;

	for (uint64_t collisions = 0;; collisions++) {
		uint64_t *id = map_slot(&pool->ids, hash, collisions);
		const char *known = string_pool_text(pool, *id);
		if (!*id || (strncmp(known, text, length) == 0 && !known[length]))
			return id;
	}
}

string_id string_pool_add_bytes(struct string_pool *pool, const char *text, size_t length)
{
	length = length ? strnlen(text, length) : 0;
	if (!length)
		return 0;

	uint64_t *id = id_slot(pool, text, length);
	if (!*id)
		*id = append(pool, text, length);
	return *id;
}

void string_pool_reindex(struct string_pool *pool)
{
	for (size_t id = 1, length; id < pool->bytes.count; id += length + 1) {
		length = strlen(pool->bytes.items + id);
		if (length)
			*id_slot(pool, pool->bytes.items + id, length) = id;
	}
}

string_id string_pool_add(struct string_pool *pool, const char *text)
{
	return text ? string_pool_add_bytes(pool, text, strlen(text)) : 0;
}

void string_pool_release(struct string_pool *pool)
{
	vector_release(&pool->bytes);
	map_release(&pool->ids);
}
