#include "runtime/mpi/notices.h"

#include <string.h>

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

struct channel *_Atomic recent_channels[RECENT_CHANNEL_COUNT];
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

struct channel *channel_find_slowly(struct operation key)
{
	static _Atomic uint32_t count;
	mpi_word hash = hash_bytes(0, &key, sizeof key);
	struct channel_entry *known = table_intern(&channels, hash, sizeof *known);

	if (!known || (!known->channel.latest.kind && ++count >= CHANNEL_LIMIT)) {
		board.counts_channels = false;
		return NULL;
	}
	/* Another thread may be counting in it already. */
	memcpy(&known->channel.latest, &key, offsetof(struct operation, number));
	return &known->channel;
}
