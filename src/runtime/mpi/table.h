/*
 * Entries by handle, shared by all threads. The caller allocates the entries, and several may have
 * one key. A table starts as all zero.
 */
#pragma once

#include "runtime/mpi/library.h"

enum {
	SHARD_BITS = 4
};

struct entry {
	struct entry *next;
	mpi_word key;
};

struct shard {
	_Alignas(64) _Atomic bool locked;
	uint32_t count, bucket_count;
	struct entry **buckets;
	struct entry *spare; /* the caller's, for entries to reuse */
};

struct table {
	struct shard shards[1 << SHARD_BITS];
};

void shard_await(struct shard *shard);
bool shard_grow(struct shard *shard);

static ALWAYS_INLINE uint64_t key_hash(mpi_word key)
{
	return key * 0x9e3779b97f4a7c15u;
}

/* Locks the part of the table that holds `key`. Never call MPI before shard_unlock(). */
static ALWAYS_INLINE struct shard *table_lock(struct table *table, mpi_word key)
{
	struct shard *shard = &table->shards[key_hash(key) >> (64 - SHARD_BITS)];

	if (!atomic_load_explicit(&mpi.serial, memory_order_relaxed) &&
	    unlikely(atomic_exchange_explicit(&shard->locked, true, memory_order_acquire)))
		shard_await(shard);
	return shard;
}

static ALWAYS_INLINE void shard_unlock(struct shard *shard)
{
	atomic_store_explicit(&shard->locked, false, memory_order_release);
}

static ALWAYS_INLINE struct entry **shard_bucket(const struct shard *shard, mpi_word key)
{
	return &shard->buckets[key_hash(key) >> 32 & (shard->bucket_count - 1)];
}

/* The first link, from `link` on, that leads to an entry with `key`; or NULL. */
static ALWAYS_INLINE struct entry **chain_find(struct entry **link, mpi_word key)
{
	for (; *link; link = &(*link)->next)
		if ((*link)->key == key)
			return link;
	return NULL;
}

/* The link to the newest entry with `key`, or NULL. Older ones follow in its chain. */
static ALWAYS_INLINE struct entry **shard_find(const struct shard *shard, mpi_word key)
{
	return shard->count ? chain_find(shard_bucket(shard, key), key) : NULL;
}

/* Returns false if there is no memory. */
static ALWAYS_INLINE bool shard_insert(struct shard *shard, struct entry *entry)
{
	if (unlikely(shard->count == shard->bucket_count) && !shard_grow(shard))
		return false;

	struct entry **bucket = shard_bucket(shard, entry->key);
	entry->next = *bucket;
	*bucket = entry;
	shard->count++;
	return true;
}

static ALWAYS_INLINE struct entry *shard_remove(struct shard *shard, struct entry **link)
{
	struct entry *entry = *link;

	*link = entry->next;
	shard->count--;
	return entry;
}

/* The same with the lock taken and released, for all but the hottest paths. */
void *table_find(struct table *table, mpi_word key);
void *table_take(struct table *table, mpi_word key);
bool table_insert(struct table *table, struct entry *entry);

/* The entry with `key`; a new one has `size` bytes, all zero. NULL if there is no memory. */
void *table_intern(struct table *table, mpi_word key, size_t size);
