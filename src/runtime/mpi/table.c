#include "runtime/mpi/table.h"

#include <sched.h>
#include <stdlib.h>

void shard_await(struct shard *shard)
{
	while (atomic_exchange_explicit(&shard->locked, true, memory_order_acquire))
		sched_yield();
}

/* Each chain splits into two, and keeps its order. */
bool shard_grow(struct shard *shard)
{
	uint32_t old_count = shard->bucket_count, new_count = old_count ? 2 * old_count : 8;
	struct entry **old = shard->buckets, **buckets = calloc(new_count, sizeof *buckets);

	if (!buckets)
		return false;
	shard->buckets = buckets;
	shard->bucket_count = new_count;
	for (uint32_t i = 0; i < old_count; i++) {
		struct entry **ends[] = { &buckets[i], &buckets[i + old_count] };

		for (struct entry *entry = old[i]; entry; entry = entry->next) {
			bool upper = shard_bucket(shard, entry->key) != &buckets[i];
			*ends[upper] = entry;
			ends[upper] = &entry->next;
		}
		*ends[0] = *ends[1] = NULL;
	}
	free(old);
	return true;
}

void *table_find(struct table *table, mpi_word key)
{
	struct shard *shard = table_lock(table, key);
	struct entry **link = shard_find(shard, key), *entry = link ? *link : NULL;

	shard_unlock(shard);
	return entry;
}

void *table_take(struct table *table, mpi_word key)
{
	struct shard *shard = table_lock(table, key);
	struct entry **link = shard_find(shard, key),
		     *entry = link ? shard_remove(shard, link) : NULL;

	shard_unlock(shard);
	return entry;
}

bool table_insert(struct table *table, struct entry *entry)
{
	struct shard *shard = table_lock(table, entry->key);
	bool inserted = shard_insert(shard, entry);

	shard_unlock(shard);
	return inserted;
}

void *table_intern(struct table *table, mpi_word key, size_t size)
{
	struct shard *shard = table_lock(table, key);
	struct entry **link = shard_find(shard, key), *entry = link ? *link : calloc(1, size);

	if (!link && entry) {
		entry->key = key;
		if (!shard_insert(shard, entry))
			free(take(&entry));
	}
	shard_unlock(shard);
	return entry;
}
