#include "runtime/mpi/members.h"

#include <stdlib.h>

#include "runtime/mpi/table.h"
#include "runtime/mpi/world.h"

enum {
	RANKS_PER_TRANSLATION = 256,
	NEARBY_RANKS = 4 * RANKS_PER_TRANSLATION,
	RANGES_PER_RECORD = 128,
	ENCODED_RANGE_LIMIT = 15,
};

void members_release(struct members *members)
{
	free(members->ranges);
	*members = (struct members){ 0 };
}

void members_add_range(struct members *members, struct rank_range range)
{
	if (members->range_count == members->capacity) {
		uint32_t capacity = 2 * members->capacity + 1;
		struct rank_range *ranges = reallocarray(members->ranges, capacity, sizeof *ranges);

		if (!ranges) {
			members->failed = true;
			return;
		}
		members->ranges = ranges;
		members->capacity = capacity;
	}
	members->ranges[members->range_count++] = range;
	members->count += range.count;
}

void members_add_all(struct members *members, const struct members *others)
{
	members->failed |= others->failed;
	for (uint32_t i = 0; i < others->range_count; i++)
		members_add_range(members, others->ranges[i]);
}

static void add_rank(struct members *members, uint32_t rank)
{
	if (members->range_count) {
		struct rank_range *last = &members->ranges[members->range_count - 1];

		if (last->count == 1)
			last->stride = (int64_t)rank - last->first;
		if (last->first + last->count * last->stride == rank) {
			last->count++;
			members->count++;
			return;
		}
	}
	members_add_range(members, (struct rank_range){ rank, 1, 1 });
}

/*
 * Open MPI searches the world from its start for each rank, which for a large group takes the
 * square of its size. But most groups go on where they left off. So this looks only among the
 * world's ranks from `first` on, and returns false unless all are there.
 */
static bool translate_nearby(mpi_word group, int count, const int *own, mpi_word world, int first,
			     int *translated)
{
	int nearby[NEARBY_RANKS], size = 0;
	mpi_word part = 0;

	mpi.Group_size(world, &size);
	size = MIN(size - first, NEARBY_RANKS);
	for (int i = 0; i < size; i++)
		nearby[i] = first + i;
	if (size < count || mpi.Group_incl(world, size, nearby, &part))
		return false;

	bool found = !mpi.Group_translate_ranks(group, count, own, part, translated);
	mpi.Group_free(&part);
	for (int i = 0; found && i < count; i++) {
		found = translated[i] >= 0;
		translated[i] += first;
	}
	return found;
}

void members_add_from_group(struct members *members, mpi_word group, const int *ranks, int count)
{
	int own[RANKS_PER_TRANSLATION], translated[RANKS_PER_TRANSLATION], latest = -1;
	mpi_word world = world_open_group();

	members->failed |= !world || (!ranks && mpi.Group_size(group, &count));
	for (int done = 0; done < count && !members->failed; done += RANKS_PER_TRANSLATION) {
		int batch = MIN(count - done, RANKS_PER_TRANSLATION);
		for (int i = 0; i < batch; i++)
			own[i] = ranks ? ranks[done + i] : done + i;
		if (latest < 0 ||
		    !translate_nearby(group, batch, own, world, latest + 1, translated))
			members->failed |=
				mpi.Group_translate_ranks(group, batch, own, world, translated);
		for (int i = 0; i < batch && !members->failed; i++)
			if ((latest = translated[i]) != mpi.abi.no_process)
				add_rank(members, latest < 0 ? GROUP_STRANGER : (uint32_t)latest);
	}
	if (world)
		mpi.Group_free(&world);
}

uint64_t members_hash(const struct members *members)
{
	return hash_bytes(0, members->ranges, members->range_count * sizeof *members->ranges);
}

uint32_t members_define(struct thread *thread, const struct members *members, uint64_t id,
			uint32_t remote_size)
{
	static _Atomic uint32_t latest_number;
	uint32_t number = ++latest_number, listed = 0;

	for (uint32_t i = 0; i < members->range_count;) {
		uint8_t blob[RANGES_PER_RECORD * ENCODED_RANGE_LIMIT], *at = blob;
		uint32_t end = MIN(i + RANGES_PER_RECORD, members->range_count), first = listed;

		for (; i < end; i++) {
			const struct rank_range *range = &members->ranges[i];
			at = encode_uleb(encode_uleb(at, range->first), range->count);
			at = encode_uleb(at, zigzag_encode(range->stride));
			listed += range->count;
		}
		record_with_blob(
			thread, RECORD_GROUP,
			FIELDS(number, id, members->count - remote_size, remote_size, first), blob,
			at - blob);
	}
	return number;
}

uint32_t members_intern(struct thread *thread, const struct members *members)
{
	static struct table lists;
	uint64_t id = members_hash(members);
	struct {
		struct entry entry;
		_Atomic uint32_t number;
	} * list;

	if (!members->count || members->failed || !(list = table_intern(&lists, id, sizeof *list)))
		return 0;
	if (!list->number)
		list->number = members_define(thread, members, id, 0);
	return list->number;
}
