/* Going from one timed region to another. The thread must be busy. */
#pragma once

#include "runtime/regions/contexts.h"

/* Inside a recorded call or a wait, all time is that one's. */
static ALWAYS_INLINE bool may_time(const struct thread *thread)
{
	return !thread->call_path && !thread->span->wait_path;
}

/* The innermost timed function or named region of the present team or task, or `outside`. */
static ALWAYS_INLINE struct context *time_owner(const struct thread *thread)
{
	struct regions *regions = thread->regions;
	const struct path_root *root = thread->span->root;

	if (unlikely(regions->is_pausing) && process.code_generation & GENERATION_PAUSED)
		return &regions->pause;
	if (likely(regions->timed->key.root == root &&
		   regions->timed->span_depth == span_depth(thread)))
		return regions->timed;
	for (const struct open_region *open = regions->open + regions->open_count;
	     open-- > regions->open && open->root == root;)
		if (open->context)
			return open->context;
	return &regions->outside;
}

/* Begins or ends the lap of a pause. */
void timing_pause(struct thread *thread, bool pauses);

/* All that is rare in the two functions below. Returns whether the lap is still to be added to. */
bool lap_end_slowly(struct thread *thread, const struct lap *lap, uint64_t ticks);
void exit_path_define(struct thread *thread, struct context *left, const struct context *to);

static ALWAYS_INLINE bool is_quiet_since_change(const struct thread *thread)
{
	return thread->regions->traces
		       ? thread->writer.at == thread->regions->traced_end && thread->writer.limit
		       : thread->stopwatch.is_unwritten &&
				 !(thread->spans.unwritten | thread->spans.sum_count);
}

/* `step` is the path that a trace enters. */
static ALWAYS_INLINE void lap_change(struct thread *thread, struct lap *from, const struct lap *to,
				     uint32_t step, uint64_t ticks)
{
	struct stopwatch *watch = &thread->stopwatch;
	bool is_usual = is_quiet_since_change(thread) && !thread->counters.count &&
			ticks - watch->since <= LONG_CALL_TICKS;
	bool adds = likely(is_usual) || lap_end_slowly(thread, from, ticks);

	if (thread->regions->traces) {
		uint8_t *at = writer_room(thread);
		if (likely(!thread->writer.summed_blocks))
			thread->writer.at = encode_enter(at, &thread->writer.history, ticks, step);
		thread->regions->traced_end = thread->writer.at;
	} else if (likely(adds && ticks > watch->since)) {
		if (!from->ticks) {
			from->next = watch->laps;
			watch->laps = from;
		}
		from->ticks += ticks - watch->since;
	}
	watch->since = ticks;
	thread->latest_path = watch->running_path = to->path;
}

/* `from` is the time_owner() before the change. */
static ALWAYS_INLINE void timing_enter(struct thread *thread, struct context *from,
				       const struct context *entered, uint64_t ticks)
{
	lap_change(thread, &from->lap, &entered->lap, entered->lap.path, ticks);
}

static ALWAYS_INLINE void timing_leave(struct thread *thread, struct context *from,
				       struct context *left, uint64_t ticks)
{
	const struct context *to = time_owner(thread);

	if (thread->regions->traces &&
	    unlikely(!left->exit_path || left->exit_leads_to != to->lap.path))
		exit_path_define(thread, left, to);
	lap_change(thread, &from->lap, &to->lap, left->exit_path, ticks);
}
