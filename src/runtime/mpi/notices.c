#include "runtime/mpi/notices.h"

#include "runtime/mpi/requests.h"
#include "runtime/signal/memory.h"

/* A program that never uses a tag twice would otherwise fill memory. */
enum {
	CHANNEL_LIMIT = 1 << 16
};

struct channel_entry {
	struct entry entry;
	struct channel channel;
};

static struct table channels;
static struct thread_notice threads[LISTED_THREAD_LIMIT];

#define TABLE_NOTICE(table, type, member)                                                      \
	{                                                                                      \
		&(table), 1 << SHARD_BITS, sizeof(struct shard),                               \
			offsetof(struct shard, bucket_count), offsetof(struct shard, buckets), \
			offsetof(type, member)                                                 \
	}

struct board board = {
	BOARD_MARK,
	&board,
	.threads = threads,
	.requests = TABLE_NOTICE(requests, struct request, notice),
	.groups = TABLE_NOTICE(communicators, struct communicator, notice),
	.channels = TABLE_NOTICE(channels, struct channel_entry, channel),
};

void notices_open(uint32_t rank, uint32_t size, uint64_t world)
{
	board.rank = rank;
	board.size = size;
	board.world = world;
	board.null_request = predefined(PREDEFINED_NULL_REQUEST);
	board.counts_channels = process.hub->watches_progress;
	board.pid = process.pid;
}

/* A thread that finds no place counts as running, which can only hide a deadlock. */
void notices_list_thread(const struct call_notice *const *open_call)
{
	KEEP_ERRNO;

	for (struct thread_notice *entry = threads; entry < threads + LISTED_THREAD_LIMIT;
	     entry++) {
		int32_t tid = entry->tid, own = current_thread_id();
		if ((!tid || tid == own || syscall(SYS_tgkill, process.pid, tid, 0)) &&
		    atomic_compare_exchange_strong(&entry->tid, &tid, own)) {
			entry->open_call = open_call;
			return;
		}
	}
}

void channel_count(struct operation *operation, uint64_t bytes)
{
	static _Atomic uint32_t count;
	uint32_t kind = operation->kind == OPERATION_RECEIVE ? OPERATION_RECEIVE : OPERATION_SEND;
	mpi_word key = hash_mix(hash_mix(0, (uint64_t)operation->group << 32 | kind),
				(uint64_t)operation->peer << 32 | operation->tag);
	struct channel_entry *known = table_intern(&channels, key, sizeof *known);

	if (known && !known->channel.latest.kind && ++count < CHANNEL_LIMIT)
		known->channel.latest = (struct operation){ kind, operation->group, operation->peer,
							    operation->tag };
	if (!known || !known->channel.latest.kind) {
		board.counts_channels = false;
		return;
	}
	uint64_t *number = &known->channel.latest.number;
	operation->number =
		mpi.serial ? ++*number : __atomic_add_fetch(number, 1, __ATOMIC_RELAXED);
	known->channel.most_bytes = MAX(known->channel.most_bytes, bytes);
}
