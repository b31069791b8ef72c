/*
 * The memory that a collector (`tarry run`) shares with the processes below it.
 *
 * Threads write records into blocks there, and only the collector writes files. So the program
 * holds no descriptor of ours, never meets a full disk, and loses nothing when it is killed.
 * System V segments need no name or file system, and vanish with their last user.
 */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/counting.h"

enum {
	BLOCK_SIZE_BYTES = 44 * 1024,
	FIRST_SEGMENT_BLOCKS = 32, /* each further segment doubles */
	SEGMENT_LIMIT = 12,
	SEALED_BLOCKS_PER_WAKEUP = 8,
};

/* A thread of the runtime's own takes this name, and the collector then leaves it alone. */
#define OWN_THREAD_NAME "tarry"

enum block_state {
	BLOCK_FREE,
	BLOCK_CLAIMED,
	BLOCK_OPEN,
	BLOCK_SEALED
};

/* A writer takes a block from FREE to SEALED, and the collector sets it FREE again. */
struct block_slot {
	_Alignas(64) _Atomic uint32_t state;
	_Atomic uint32_t committed;  /* bytes of whole records */
	_Atomic uint32_t names_code; /* binaries or kernel addresses, for the collector to keep */
	int32_t pid, tid;	     /* 0 if the collector knows the process by another */
	uint32_t process, thread, sequence;
	uint32_t holds_sums; /* struct shared_sum instead of records; the collector clears it */
	uint32_t summed; /* 0, or the number of its stream's blocks since the budget was spent */

	/* The call that the thread may be asleep in, for the collector to record if it never wakes.
	 */
	_Atomic uint32_t blocking_path;
	_Atomic uint64_t blocking_since;
	_Atomic uint64_t progress_ticks; /* when its thread last began or ended an MPI call */
};

/* The writer goes on adding to it, and the collector records it now and then. */
struct shared_sum {
	uint32_t path, type; /* enum sum_type */
	uint64_t value;
};

struct hub {
	uint64_t cookie;
	int32_t collector_pid;
	uint32_t tick_source, sampler, rate_hz, timer_period_ns;
	uint32_t watches_progress; /* for --hang-after */
	uint32_t traces_regions, never_throttles;
	int32_t filter_segment; /* holds the rules of filter/filter.h */
	uint32_t filter_size;
	_Atomic uint32_t closed, budget_spent;
	_Atomic uint32_t process_count;
	_Atomic uint32_t stopped_threads;  /* gave up because no block came free */
	_Atomic uint32_t confined_threads; /* stopped because they restricted themselves */
	_Atomic uint32_t has_launcher;	   /* among the processes; its time is left out */
	_Atomic uint32_t sealed_blocks;
	_Atomic uint32_t doorbell;     /* futex: writers wake the collector */
	_Atomic uint32_t drains;       /* futex: the collector wakes writers */
	_Atomic uint32_t flush_wanted; /* futex: a writer sets it, and the collector clears it */
	_Atomic uint32_t segment_count;
	int32_t segment_ids[SEGMENT_LIMIT];
	uint32_t term_count;
	struct perf_event_attr terms[SAMPLED_TERM_LIMIT]; /* that each thread opens */
	/* By all streams together. Each sample adds to it, so it lies apart from what is read. */
	_Atomic uint64_t recorded_cpu_us;
};

/* A segment holds its slots, then its blocks. */
static inline size_t segment_block_count(unsigned segment)
{
	return (size_t)FIRST_SEGMENT_BLOCKS << segment;
}

static inline size_t segment_size(unsigned segment)
{
	return segment_block_count(segment) * (sizeof(struct block_slot) + BLOCK_SIZE_BYTES);
}

static inline uint8_t *segment_block(struct block_slot *slots, unsigned segment, size_t index)
{
	return (uint8_t *)(slots + segment_block_count(segment)) + index * BLOCK_SIZE_BYTES;
}

static inline void hub_wake(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static inline void hub_signal(_Atomic uint32_t *word)
{
	++*word;
	hub_wake(word);
}

/* Returns once `word` is no longer `seen`, the time is up, or a signal was handled. */
static inline void hub_await(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
	struct timespec timeout = timespec_from_ns(timeout_ns);
	syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout, NULL, 0);
}
