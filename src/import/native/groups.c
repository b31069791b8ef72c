/* Joins each process's communicators with the same ones of the other processes. */
#include "import/bounds.h"
#include "import/native/experiment.h"

enum group_field {
	GROUP_NUMBER,
	GROUP_SHARED_ID,
	GROUP_SIZE,
	GROUP_REMOTE_SIZE,
	GROUP_FIRST_LISTED
};

enum {
	GRID_LIMIT = 16
};

struct joiner {
	struct experiment *experiment;
	struct map groups; /* (world, shared id) -> group id, plus 1 */
	struct map grids;  /* (hash of the ranks, hash of the extents) */
	uint64_t members;
};

/* Appends a record's members, or returns false. Those outside the world are ANY_PEER. */
static bool list_members(struct group *group, const struct kept_record *record, size_t total,
			 const struct world *world)
{
	struct cursor cursor = cursor_over(record->blob, record->blob_size);

	while (cursor_left(&cursor)) {
		uint64_t rank = cursor_uleb(&cursor), count = cursor_uleb(&cursor);
		uint64_t stride = zigzag_decode(cursor_uleb(&cursor));

		if (cursor.failed || count > total - group->ranks.count)
			return false;
		for (; count--; rank += stride)
			vector_push(&group->ranks,
				    rank < world->size ? world->first_rank + rank : ANY_PEER);
	}
	return true;
}

/* Reads the list that starts in `first` and goes on in the thread's next records. */
static bool read_group(struct group *group, const struct thread *thread,
		       const struct kept_record *first, const struct world *world)
{
	const struct kept_record *end = thread->kept.items + thread->kept.count;
	size_t total = first->field[GROUP_SIZE] + first->field[GROUP_REMOTE_SIZE];

	group->first_half = first->field[GROUP_REMOTE_SIZE] ? first->field[GROUP_SIZE] : 0;
	for (const struct kept_record *record = first; record < end; record++) {
		if (record->kind != RECORD_GROUP)
			continue;
		if (record->field[GROUP_NUMBER] != first->field[GROUP_NUMBER] ||
		    record->field[GROUP_FIRST_LISTED] != group->ranks.count || !record->blob ||
		    !list_members(group, record, total, world))
			return false;
		if (group->ranks.count == total)
			return true;
	}
	return false;
}

static uint64_t first_member(const struct kept_record *record)
{
	struct cursor cursor = cursor_over(record->blob, record->blob_size);
	return cursor_uleb(&cursor);
}

/* Each side of an intercommunicator lists its own half first, and its peers are the other half. */
static struct membership membership_in(const struct trace *trace, group_id id, uint64_t own_first)
{
	const struct group *group = &trace->groups.items[id];
	uint32_t size = group->ranks.count, half = group->first_half;

	if (!half)
		return (struct membership){ id, size, group->ranks.items, NO_GROUP };
	if (group->ranks.items[0] == own_first)
		return (struct membership){ id, size - half, group->ranks.items + half, NO_GROUP };
	return (struct membership){ id, half, group->ranks.items, NO_GROUP };
}

static struct error *join_group(struct joiner *joiner, const struct thread *thread,
				const struct kept_record *record)
{
	struct process *process = thread->process;
	struct trace *trace = joiner->experiment->trace;
	const struct world *world = &joiner->experiment->worlds.items[process->world];
	uint64_t size = record->field[GROUP_SIZE], remote_size = record->field[GROUP_REMOTE_SIZE];

	if (!record->blob || !size || size > RANK_LIMIT || remote_size > RANK_LIMIT)
		return NULL;

	/* Groups of one, such as MPI_COMM_SELF, are distinct whatever their ids. */
	uint64_t owner = size + remote_size == 1 ? process->world_rank : NO_RANK;
	uint64_t *id = map_slot(&joiner->groups, map_pair(process->world, owner),
				record->field[GROUP_SHARED_ID]);
	if (!*id) {
		struct group group = { 0 };
		if ((joiner->members += size + remote_size) > GROUP_MEMBER_LIMIT)
			return too_many("members of communicators", GROUP_MEMBER_LIMIT);
		if (!read_group(&group, thread, record, world)) {
			vector_release(&group.ranks);
			return NULL;
		}
		vector_push(&trace->groups, group);
		*id = trace->groups.count;
	}
	*map_slot(&process->group_slots, 0, record->field[GROUP_NUMBER]) =
		process->memberships.count;
	vector_push(&process->memberships,
		    membership_in(trace, *id - 1, world->first_rank + first_member(record)));
	return NULL;
}

static void note_neighbours(const struct process *process, const struct kept_record *record)
{
	struct membership *group = process_membership(process, record->field[0]);
	const struct membership *sources = process_membership(process, record->field[1]);

	if (group && sources)
		group->sources = sources->group;
}

/* Returns the number of dimensions, or 0 unless the extents fit `size` ranks. */
static size_t read_extents(uint32_t *extents, const struct kept_record *record, uint64_t size)
{
	struct cursor cursor = cursor_over(record->blob, record->blob_size);
	uint64_t dimensions = record->field[1];

	for (size_t i = 0; i < dimensions; i++) {
		uint64_t extent = cursor_uleb(&cursor);
		cursor_uleb(&cursor); /* whether it is periodic */
		if (i == GRID_DIMENSION_LIMIT || !extent || size % extent)
			return 0;
		extents[i] = extent;
		size /= extent;
	}
	return size == 1 ? dimensions : 0;
}

/* Programs make the same grid many times over, so only distinct ones are kept. */
static void add_grid(struct joiner *joiner, const struct process *process,
		     const struct kept_record *record)
{
	const struct membership *group = process_membership(process, record->field[0]);
	struct grid_point point = { .grid = joiner->grids.count };

	if (!group || group->peers[0] != process->rank || !record->blob || point.grid == GRID_LIMIT)
		return;
	size_t dimensions = read_extents(point.extents, record, group->peer_count);
	uint64_t members = hash_bytes(0, group->peers, group->peer_count * sizeof *group->peers);
	if (!dimensions || (*map_slot(&joiner->grids, members >> 1,
				      hash_bytes(0, point.extents, sizeof point.extents)))++)
		return;
	for (uint32_t member = 0; member < group->peer_count; member++) {
		for (uint32_t rest = member, i = dimensions; i--; rest /= point.extents[i])
			point.coordinates[i] = rest % point.extents[i];
		point.rank = group->peers[member];
		if (point.rank != ANY_PEER)
			vector_push(&joiner->experiment->result->grid_points, point);
	}
}

static void joiner_release(struct joiner *joiner)
{
	map_release(&joiner->grids);
	map_release(&joiner->groups);
}

struct error *define_groups(struct experiment *experiment)
{
	scoped(joiner_release) struct joiner joiner = { experiment };

	vector_each(thread, &experiment->threads) {
		if ((*thread)->process->world_rank == NO_RANK)
			continue;
		vector_each(record, &(*thread)->kept)
			if (record->kind == RECORD_GROUP && !record->field[GROUP_FIRST_LISTED])
				TRY(join_group(&joiner, *thread, record));
	}
	vector_each(thread, &experiment->threads)
		vector_each(record, &(*thread)->kept)
			if (record->kind == RECORD_NEIGHBOURS)
				note_neighbours((*thread)->process, record);
			else if (record->kind == RECORD_GRID)
				add_grid(&joiner, (*thread)->process, record);
	return NULL;
}
