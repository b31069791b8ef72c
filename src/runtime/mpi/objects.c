#include "runtime/mpi/objects.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/mpi/communicators.h"

struct known_group {
	struct entry entry;
	_Atomic uint32_t number;
};

__thread struct object_cache object_cache;
struct table communicators;
static struct table groups;

/* Call it before asking about a handle, so that a free in between voids the answer. */
static void cache_refresh(void)
{
	uint32_t generation = mpi.generation;

	if (object_cache.generation != generation) {
		memset(&object_cache, 0, sizeof object_cache);
		object_cache.generation = generation;
	}
}

uint64_t type_size_slowly(mpi_word type)
{
	int64_t size;

	cache_refresh();
	if (handle_is_null(type, PREDEFINED_NULL_TYPE) || mpi.Type_size_x(type, &size) || size < 0)
		return 0;
	*cache_slot(object_cache.type_sizes, type) = (struct cached_object){ type, size };
	return size;
}

struct communicator *communicator_find_slowly(struct call *call, mpi_word handle)
{
	if (handle_is_null(handle, PREDEFINED_NULL_COMM))
		return NULL;
	cache_refresh();

	struct communicator *found =
		table_find(&communicators, handle) ?: communicator_adopt(call, handle);
	if (found)
		*cache_slot(object_cache.communicators, handle) =
			(struct cached_object){ handle, (uintptr_t)found };
	return found;
}

struct communicator *communicator_keep(struct call *call, struct communicator *communicator)
{
	struct shard *shard = table_lock(&communicators, communicator->entry.key);
	struct entry **rival = shard_find(shard, communicator->entry.key);
	struct communicator *kept = rival ? (struct communicator *)*rival : NULL;

	if (!rival && shard_insert(shard, &communicator->entry))
		kept = take(&communicator);
	shard_unlock(shard);
	communicator_free(communicator);
	if (!kept)
		call_lacks_memory(call);
	return kept;
}

void communicator_forget(mpi_word handle)
{
	struct communicator *communicator = table_take(&communicators, handle);

	if (communicator) {
		mpi.generation++;
		communicator_free(communicator);
	}
}

uint32_t group_number(struct call *call, mpi_word group)
{
	if (handle_is_null(group, PREDEFINED_NULL_GROUP))
		return 0;

	struct known_group *known = table_intern(&groups, group, sizeof *known);
	if (!known) {
		call_lacks_memory(call);
		return 0;
	}
	if (!known->number) {
		scoped(members_release) struct members members = { 0 };
		members_add_from_group(&members, group, NULL, 0);
		known->number = members_intern(call->thread, &members);
	}
	return known->number;
}

void object_freeing(const struct call *call)
{
	if (!POINTER(call, freed))
		return;

	mpi_word handle = handle_at(POINTER(call, freed), 0);
	switch ((enum object_kind)call->function->variant) {
	case OBJECT_COMMUNICATOR:
		/* Freeing these is an error, which the program may survive. */
		if (handle != predefined(PREDEFINED_WORLD) && handle != predefined(PREDEFINED_SELF))
			communicator_forget(handle);
		break;
	case OBJECT_GROUP: {
		/* The entry stays: several references may share the handle, in several threads. */
		struct known_group *known = table_find(&groups, handle);
		if (known)
			known->number = 0;
		break;
	}
	case OBJECT_TYPE:
		mpi.generation++;
		break;
	}
}
