#include "launch/collector/thread_watch.h"

#include <sched.h>

#include "base/system_file.h"

enum {
	NOTABLE_QUEUED_US = 1000,
	CORE_LIMIT = 8192
};

static void watch_scheduling(struct stream_writer *stream, struct block *block)
{
	const struct block_slot *slot = block->slot;
	scoped(vector_release) byte_vector times =
		system_file_read("/proc/%d/task/%d/schedstat", slot->pid, slot->tid);
	cpu_set_t cores[CORE_LIMIT / CPU_SETSIZE] = { 0 };
	char *second;

	strtoull(times.items, &second, 10);
	uint64_t queued_us = strtoull(second, NULL, 10) / 1000;
	if ((block->progress.scheduling_is_known &&
	     queued_us < block->progress.queued_us + NOTABLE_QUEUED_US) ||
	    sched_getaffinity(slot->tid, sizeof cores, cores))
		return;
	block->progress.scheduling_is_known = true;
	block->progress.queued_us = queued_us;
	stream_writer_add(stream, RECORD_SCHEDULING,
			  FIELDS(slot->process, slot->thread, queued_us,
				 CPU_COUNT_S(sizeof cores, cores),
				 (uint32_t)hash_bytes(0, cores, sizeof cores)),
			  NULL, 0);
}

/* A sleep is recorded once it has lasted from one look to the next. */
static void watch_sleep(struct stream_writer *stream, struct block *block, bool is_last)
{
	const struct block_slot *slot = block->slot;
	uint32_t path = slot->blocking_path;
	uint64_t since = slot->blocking_since;
	bool lasts = is_last || since == block->progress.seen_blocking_since;

	block->progress.seen_blocking_since = since;
	if (!path || !lasts || since == block->progress.asleep_since)
		return;
	block->progress.asleep_since = since;
	stream_writer_add(stream, RECORD_ASLEEP, FIELDS(slot->process, slot->thread, path, since),
			  NULL, 0);
}

void watch_thread(struct stream_writer *stream, struct block *block, bool is_last)
{
	if (block->slot->tid > 0 && !is_last)
		watch_scheduling(stream, block);
	watch_sleep(stream, block, is_last);
}
