/*
 * What a thread is in the middle of: teams, tasks and waits, one inside the other.
 *
 * Most tasks and waits for locks are over before they are worth a record. So a span's beginning is
 * held back until it proves long or the thread writes anything else, and brief spans are summed.
 */
#pragma once

#include "format/records.h"

struct thread;

enum {
	BRIEF_TICKS = 512,		     /* about three microseconds */
	BRIEF_NEST_TICKS = 64 * BRIEF_TICKS, /* with the brief spans inside, as in recursion */
	FIRST_SPAN_COUNT = 4,
	SPAN_SUM_COUNT = 128
};

/* Beside those that records have. */
enum {
	SPAN_TEAM = SPAN_RESUMED_TASK + 1,
	SPAN_NONE
};

struct span {
	/* The paths inside it are `root`, then the frames up to the stack's end. */
	const struct path_root *root;
	uintptr_t stack_end;
	const uintptr_t *stack_end_slot; /* if not NULL, where OpenMP keeps that end */

	/* If not 0, takes the thread's samples, and libc's calls pass through. */
	uint32_t wait_path;
	uint32_t path;
	uint8_t kind; /* enum span_kind */
	uint8_t first_sum;
	bool is_closing; /* of a team: its body has returned */
	bool is_master;
	uint64_t object; /* of its record */
	uint64_t begin_ticks, inner_ticks;

	/* Of a wait that may be left by a jump: a word in its frame that holds its own address. */
	const uintptr_t *witness;
	const void *task,
		*suspended_task;  /* as OMPT names them; `task` of a team until it begins */
	uintptr_t announced_code; /* with a suspended task: the construct that it was making */
	const char *announced_place;
};

struct span_sum {
	uint32_t path;
	uint64_t count, ticks; /* without the spans inside */
};

struct spans {
	struct span *stack, *stack_limit;
	uint32_t unwritten; /* of the innermost */
	uint32_t sum_count;
	uint64_t first_sum_ticks; /* when the first of the sums outside unwritten spans began */
	uint64_t last_ticks;	  /* of the latest beginning or end */

	/* Waits since the last sample that may have slept, but were too short to ask the kernel. */
	struct naps {
		uint32_t path; /* of the latest */
		uint64_t ticks;
	} naps;

	/* Those inside an unwritten span start at its `first_sum`. */
	struct span_sum sums[SPAN_SUM_COUNT];
	struct span first_stack[FIRST_SPAN_COUNT];
};

/* The thread is inside no span. */
void spans_reset(struct thread *thread);
void spans_free(struct thread *thread);

/* Makes room for another span. Without memory, the thread stops recording. */
void spans_grow(struct thread *thread);

/* Writes all that is held back. Only writer_make_room() calls it. */
void spans_write(struct thread *thread);

/* Whether cancellation or longjmp has left the frame of `witness`, given the stack pointer. */
bool frame_is_abandoned(const struct thread *thread, const uintptr_t *witness, uintptr_t sp);

/* Ends a wait that cancellation or longjmp has left, given the thread's stack pointer. */
void span_end_if_abandoned(struct thread *thread, uintptr_t sp);

/* Where a walk from `sp` stops, inside a parallel region or task. */
static inline uintptr_t span_stack_end(const struct span *span, uintptr_t sp)
{
	uintptr_t end = span->stack_end_slot ? *span->stack_end_slot : span->stack_end;
	return MAX(end, sp);
}
