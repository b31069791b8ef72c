/* Who is in a group, as ranks in MPI_COMM_WORLD. */
#pragma once

#include "runtime/mpi/call.h"

/* All zero is empty. */
struct members {
	struct rank_range *ranges;
	uint32_t range_count, capacity;
	uint32_t count;
	bool failed; /* for lack of memory, or of a world; it sticks */
};

void members_release(struct members *members);
void members_add_range(struct members *members, struct rank_range range);
void members_add_all(struct members *members, const struct members *others);

/* Adds the `count` given `ranks` of an MPI_Group, or all of its members if `ranks` is NULL. */
void members_add_from_group(struct members *members, mpi_word group, const int *ranks, int count);

/* The same for any two equal lists. */
uint64_t members_hash(const struct members *members);

/* Writes a RECORD_GROUP and returns its number. The last `remote_size` are the remote half. */
uint32_t members_define(struct thread *thread, const struct members *members, uint64_t id,
			uint32_t remote_size);

/* The number of a group that is only a list, defined once. 0 if it is empty. */
uint32_t members_intern(struct thread *thread, const struct members *members);
