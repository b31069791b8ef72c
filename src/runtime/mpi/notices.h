/* Keeping the notices of format/notices.h. */
#pragma once

#include "runtime/mpi/objects.h"

#pragma GCC visibility push(hidden)
extern struct board board;
#pragma GCC visibility pop

/* Opens the board to readers. */
void notices_open(uint32_t rank, uint32_t size, uint64_t world);

/* Tells readers where the calling thread keeps its open call. */
void notices_list_thread(const struct call_notice *const *open_call);

/* Gives a message its number. */
void channel_count(struct operation *operation, uint64_t bytes);

static ALWAYS_INLINE void notice_begin_message(struct operation *operation, uint64_t bytes)
{
	if (unlikely(board.counts_channels))
		channel_count(operation, bytes);
}

/* `fields` are those of the message's record. */
static ALWAYS_INLINE void notice_message(struct call *call, enum operation_kind kind,
					 const struct record_fields *fields)
{
	struct operation *operation = &call->notice.operations[kind >= OPERATION_RECEIVE];

	*operation =
		(struct operation){ kind, fields->value[0], fields->value[1], fields->value[2] };
	if (kind != OPERATION_PROBE && !call_is(call, PERSISTENT))
		notice_begin_message(operation, fields->value[3]);
}

/* `root` is as in records. */
static ALWAYS_INLINE void notice_collective(struct call *call, struct group_notice *group,
					    enum collective_kind kind, uint32_t root)
{
	uint64_t number = ++group->collectives;

	group->latest[number % REMEMBERED_COLLECTIVES].name = call->notice.name;
	group->latest[number % REMEMBERED_COLLECTIVES].root = root;
	call->notice.operations[0] =
		(struct operation){ OPERATION_COLLECTIVE, group->number, root, kind, number };
}
