/* Keeping the notices of format/notices.h. */
#pragma once

#include "runtime/mpi/objects.h"

enum {
	RECENT_CHANNEL_COUNT = 256
};

#pragma GCC visibility push(hidden)
extern struct board board;
extern struct channel *_Atomic recent_channels[RECENT_CHANNEL_COUNT];
#pragma GCC visibility pop

/* Opens the board to readers. */
void notices_open(uint32_t rank, uint32_t size, uint64_t world);

/* Tells readers where the calling thread keeps its open call. */
void notices_list_thread(const struct call_notice *const *open_call);

/* Finds or adds the channel of which `key` is a message. NULL if there is no room. */
struct channel *channel_find_slowly(struct operation key);

/* Gives a message its number. */
static ALWAYS_INLINE void notice_begin_message(struct operation *operation, uint64_t bytes)
{
	if (likely(!board.counts_channels))
		return;

	uint32_t kind = operation->kind == OPERATION_RECEIVE ? OPERATION_RECEIVE : OPERATION_SEND;
	uint32_t group = operation->group, peer = operation->peer, tag = operation->tag;
	struct channel *_Atomic *recent =
		&recent_channels[(kind / 2 + 2 * peer + 34 * tag + 98 * group) %
				 RECENT_CHANNEL_COUNT];
	struct channel *channel = atomic_load_explicit(recent, memory_order_acquire);

	if (unlikely(!channel || channel->latest.kind != kind || channel->latest.group != group ||
		     channel->latest.peer != peer || channel->latest.tag != tag)) {
		channel = channel_find_slowly((struct operation){ kind, group, peer, tag });
		if (!channel)
			return;
		*recent = channel;
	}
	operation->number =
		board.is_serial ? ++channel->latest.number
				: __atomic_add_fetch(&channel->latest.number, 1, __ATOMIC_RELAXED);
	if (unlikely(bytes > channel->most_bytes))
		channel->most_bytes = bytes;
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
