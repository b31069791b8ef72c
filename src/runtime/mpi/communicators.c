#include "runtime/mpi/communicators.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"
#include "runtime/mpi/topology.h"
#include "runtime/mpi/world.h"

enum {
	ORIGIN_WORLD = 1,
	ORIGIN_SELF,
	ORIGIN_UNSEEN
};

void communicator_free(struct communicator *communicator)
{
	if (!communicator)
		return;
	members_release(&communicator->members);
	free(communicator->neighbours);
	free(communicator);
}

/* Adds the local or the remote half. Its hash goes into the id, in the same way on both sides. */
static void add_half(struct communicator *communicator, int (*get_group)(mpi_word, mpi_word *))
{
	scoped(members_release) struct members half = { 0 };
	mpi_word group = 0;
	int size;

	if (get_group(communicator->entry.key, &group)) {
		communicator->members.failed = true;
		return;
	}
	/* Translating costs the square of the size in some libraries. */
	if (communicator->entry.key == predefined(PREDEFINED_WORLD) &&
	    !mpi.Group_size(group, &size))
		members_add_range(&half, (struct rank_range){ 0, size, 1 });
	else
		members_add_from_group(&half, group, NULL, 0);
	mpi.Group_free(&group);
	members_add_all(&communicator->members, &half);
	communicator->id += members_hash(&half);
	communicator->peer_count = half.count;
}

/* Asks MPI for the members. The id is as yet only their hash. */
static struct communicator *describe(mpi_word handle)
{
	struct communicator *communicator = calloc(1, sizeof *communicator);
	int rank = 0, has_two_halves = false;

	if (!communicator)
		return NULL;
	communicator->entry.key = handle;
	mpi.Comm_rank(handle, &rank);
	mpi.Comm_test_inter(handle, &has_two_halves);
	add_half(communicator, mpi.Comm_group);
	communicator->rank = rank;
	communicator->size = communicator->members.count;
	if (has_two_halves)
		add_half(communicator, mpi.Comm_remote_group);
	communicator->remote_size = communicator->members.count - communicator->size;
	return communicator;
}

/* Asks nothing, since the result of MPI_Comm_idup may not be used yet. */
static struct communicator *describe_copy(const struct communicator *parent, mpi_word handle)
{
	struct communicator *copy = calloc(1, sizeof *copy);

	if (!copy)
		return NULL;
	copy->entry.key = handle;
	copy->rank = parent->rank;
	copy->size = parent->size;
	copy->remote_size = parent->remote_size;
	copy->peer_count = parent->peer_count;
	members_add_all(&copy->members, &parent->members);
	return copy;
}

static struct communicator *define(struct call *call, struct communicator *communicator,
				   uint64_t origin)
{
	if (!communicator || communicator->members.failed) {
		call_lacks_memory(call);
		communicator_free(communicator);
		return NULL;
	}
	communicator->id = hash_mix(origin, communicator->id);
	communicator->number = members_define(call->thread, &communicator->members,
					      communicator->id, communicator->remote_size);
	communicator->notice = (struct group_notice){ communicator->id,
						      communicator->number,
						      communicator->size,
						      communicator->remote_size,
						      communicator->members.range_count,
						      communicator->members.ranges };
	if (communicator->entry.key == predefined(PREDEFINED_WORLD))
		board.world_group = communicator->number;
	return communicator_keep(call, communicator);
}

struct communicator *communicator_adopt(struct call *call, mpi_word handle)
{
	uint64_t origin = handle == predefined(PREDEFINED_WORLD)  ? ORIGIN_WORLD
			  : handle == predefined(PREDEFINED_SELF) ? ORIGIN_SELF
								  : ORIGIN_UNSEEN;

	if ((origin != ORIGIN_UNSEEN && !world_is_up()) || !world_introduce(call->thread))
		return NULL;
	return define(call, describe(handle), hash_mix(0, origin));
}

static uint64_t next_child(struct communicator *parent)
{
	return hash_mix(hash_mix(0, parent->id), ++parent->children);
}

uint32_t communicator_derive_group(struct call *call, struct communicator *parent)
{
	return members_define(call->thread, &parent->members, next_child(parent),
			      parent->remote_size);
}

/* Counts the creations that have the same members and `context`. */
static uint64_t next_among_members(const struct communicator *communicator, uint64_t context)
{
	static struct table counters;
	uint64_t key = hash_mix(hash_mix(0, context), communicator ? communicator->id : 0);
	struct {
		struct entry entry;
		_Atomic uint64_t count;
	} *counter = table_intern(&counters, key, sizeof *counter);

	return hash_mix(key, counter ? ++counter->count : 0);
}

static uint64_t context_of(struct call *call)
{
	const char *label = POINTER(call, label);

	if (call->function->variant == CREATION_BY_SUBGROUP) {
		const struct communicator *parent = call_communicator(call);
		return hash_mix(parent ? parent->id : 0, INTEGER(call, tag));
	}
	return label ? hash_bytes(0, label, strlen(label)) : 0;
}

/* The handle that a call has made, or 0. Whatever had it before was freed out of our sight. */
static mpi_word new_handle(const struct call *call, int result)
{
	mpi_word handle = result ? 0 : handle_at(POINTER(call, new_handle), 0);

	if (handle_is_null(handle, PREDEFINED_NULL_COMM))
		return 0;
	communicator_forget(handle);
	return handle;
}

static int create_among_members(struct call *call)
{
	int result = call_run(call);
	mpi_word handle = new_handle(call, result);

	if (!handle || !world_introduce(call->thread))
		return result;

	struct communicator *created = describe(handle);
	created = define(call, created, next_among_members(created, context_of(call)));
	if (created)
		record(call->thread, RECORD_COLLECTIVE,
		       FIELDS(created->number, COLLECTIVE_MANAGEMENT));
	return result;
}

int shape_create_communicator(struct call *call)
{
	enum creation creation = call->function->variant;

	if (creation == CREATION_BY_SUBGROUP || creation == CREATION_BY_MEMBERS)
		return create_among_members(call);

	struct communicator *parent = call_communicator(call);
	if (!parent)
		return call_run(call);

	struct record_fields fields = FIELDS(parent->number, COLLECTIVE_MANAGEMENT);
	uint64_t origin = next_child(parent);
	notice_collective(call, &parent->notice, COLLECTIVE_MANAGEMENT, 0);
	int result = operation_run(call, RECORD_COLLECTIVE, RECORD_COLLECTIVE_START, fields);
	mpi_word handle = new_handle(call, result);
	if (!handle)
		return result;

	bool is_copy = creation == CREATION_OF_COPY;
	struct communicator *created =
		define(call, is_copy ? describe_copy(parent, handle) : describe(handle), origin);
	if (created && !is_copy)
		topology_record_grid(call, created);
	return result;
}

int shape_name_communicator(struct call *call)
{
	int result = call_run(call);
	struct communicator *communicator = result ? NULL : call_communicator(call);

	if (communicator) {
		const char *name = POINTER(call, label);
		*(char *)mempcpy(communicator->notice.name, name,
				 strnlen(name, GROUP_NAME_SIZE - 1)) = 0;
	}
	return result;
}
