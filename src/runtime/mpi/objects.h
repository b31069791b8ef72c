/*
 * What we know of the program's communicators, groups and datatypes.
 *
 * MPI reuses a handle once its object is freed. So each thread's cache holds for one value of
 * `mpi.generation`, which every free changes, even one that is not recorded.
 */
#pragma once

#include "runtime/mpi/members.h"
#include "runtime/mpi/table.h"

enum object_kind {
	OBJECT_COMMUNICATOR,
	OBJECT_GROUP,
	OBJECT_TYPE
};

/* The partners of a neighbourhood collective, in the order of its buffers. */
struct neighbours {
	int source_count, destination_count;
	uint32_t source_list; /* a group's number, or 0 */
	int ranks[];	      /* sources, then destinations; some may be MPI_PROC_NULL */
};

struct communicator {
	struct entry entry;
	uint32_t number; /* of its RECORD_GROUP */
	uint32_t rank, size, remote_size;
	uint32_t peer_count; /* the size of the half that ranks in calls refer to */
	uint64_t id;	     /* which all members agree on */
	_Atomic uint64_t children;
	struct members members;
	struct neighbours *neighbours; /* once they are needed */
	struct group_notice notice;
};

extern struct table communicators __attribute__((visibility("hidden")));

enum {
	CACHED_OBJECT_BITS = 5
};

struct object_cache {
	uint32_t generation;
	struct cached_object {
		mpi_word handle;
		uintptr_t value;
	} communicators[1 << CACHED_OBJECT_BITS], type_sizes[1 << CACHED_OBJECT_BITS];
};

extern __thread struct object_cache object_cache
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

struct communicator *communicator_find_slowly(struct call *call, mpi_word handle);
uint64_t type_size_slowly(mpi_word type);

static ALWAYS_INLINE struct cached_object *cache_slot(struct cached_object *cache, mpi_word handle)
{
	return &cache[key_hash(handle) >> (64 - CACHED_OBJECT_BITS)];
}

static ALWAYS_INLINE bool cache_holds(const struct cached_object *slot, mpi_word handle)
{
	return slot->handle == handle &&
	       object_cache.generation ==
		       atomic_load_explicit(&mpi.generation, memory_order_relaxed);
}

/* NULL if the handle is null or MPI is not running. One that we never saw made is adopted. */
static ALWAYS_INLINE struct communicator *communicator_find(struct call *call, mpi_word handle)
{
	const struct cached_object *slot = cache_slot(object_cache.communicators, handle);

	if (likely(cache_holds(slot, handle)))
		return (struct communicator *)slot->value;
	return communicator_find_slowly(call, handle);
}

static ALWAYS_INLINE struct communicator *call_communicator(struct call *call)
{
	return communicator_find(call, HANDLE(call, comm));
}

/* Without elements the type may be anything, and is not looked at. */
static ALWAYS_INLINE uint64_t type_bytes(mpi_word type, int64_t count)
{
	const struct cached_object *slot = cache_slot(object_cache.type_sizes, type);

	if (count <= 0)
		return 0;
	return count * (likely(cache_holds(slot, type)) ? slot->value : type_size_slowly(type));
}

/* The group number of an MPI_Group's members; 0 if it has none. */
uint32_t group_number(struct call *call, mpi_word group);

/* The call is about to free the object that its argument `freed` points to. */
void object_freeing(const struct call *call);

void communicator_forget(mpi_word handle);

/* Takes `communicator` over, and returns the one that its handle now has: NULL without memory. */
struct communicator *communicator_keep(struct call *call, struct communicator *communicator);
