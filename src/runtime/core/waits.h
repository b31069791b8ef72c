/*
 * What an adapter needs to record that one thread waits for another:
 *
 *	struct thread *thread = claim_outside_waits();
 *	uint32_t path = CALL_PATH(thread, &name);
 *	wait_begin(thread, path, object, true);
 *	thread_release(thread);
 *	result = real(...);
 *	thread_reclaim(thread);
 *	wait_end(thread, ticks_now(), UNCONTENDED_TICKS, failed);
 *	thread_release(thread);
 *
 * The thread that ends the wait calls record_signal() with the same object, before it does so.
 */
#pragma once

#include "runtime/core/calls.h"
#include "runtime/signal/meetings.h"

enum {
	UNCONTENDED_TICKS = 24 /* a call that returns this soon has not waited */
};

/* thread_claim(), but NULL inside a wait too: what a runtime calls there is its own affair. */
static ALWAYS_INLINE struct thread *claim_outside_waits(void)
{
	struct thread *thread = thread_claim();

	if (likely(!thread || !thread->span->wait_path))
		return thread;
	span_end_if_abandoned(thread, (uintptr_t)__builtin_frame_address(0));
	if (!thread->span->wait_path)
		return thread;
	thread_release(thread);
	return NULL;
}

/* The new span continues the paths of the one around it. Older pointers to spans become void. */
static ALWAYS_INLINE struct span *span_push(struct thread *thread, uint8_t kind, uint32_t path,
					    uint64_t object, uint64_t ticks)
{
	if (unlikely(thread->span + 1 == thread->spans.stack_limit))
		spans_grow(thread);

	const struct span *outer = thread->span++;
	struct span *span = thread->span;

	/* One by one, since compilers clear a whole span with a slow string instruction. */
	span->root = outer->root;
	span->stack_end = outer->stack_end;
	span->stack_end_slot = outer->stack_end_slot;
	span->wait_path = kind == SPAN_WAIT ? path : 0;
	span->path = path;
	span->kind = kind;
	span->first_sum = thread->spans.sum_count;
	span->is_closing = span->is_master = false;
	span->object = object;
	span->begin_ticks = ticks;
	span->inner_ticks = 0;
	span->witness = NULL;
	span->task = span->suspended_task = NULL;
	thread->spans.last_ticks = ticks;
	return thread->span;
}

/* Holds the beginning of the span just pushed back. */
static ALWAYS_INLINE void span_defer(struct thread *thread)
{
	thread->spans.unwritten++;
	thread->writer.limit = NULL;
}

/* Pops an unwritten span and adds it to the sums, with `ticks` of its own. */
void span_sum_up(struct thread *thread, uint64_t ticks);

/* Pops the innermost wait or task. If it is brief and its own time is under `least_ticks`, it took
 * none. */
static ALWAYS_INLINE void span_end(struct thread *thread, uint64_t ticks, uint64_t least_ticks,
				   bool in_vain)
{
	struct spans *spans = &thread->spans;
	const struct span *span = thread->span;
	uint64_t length = ticks - span->begin_ticks, own = length - span->inner_ticks;

	if (spans->unwritten && own < BRIEF_TICKS && length < BRIEF_NEST_TICKS &&
	    spans->sum_count < SPAN_SUM_COUNT) {
		spans->last_ticks = ticks;
		span_sum_up(thread, own < least_ticks ? 0 : own);
		return;
	}
	record(thread, RECORD_SPAN_END, FIELDS(ticks, in_vain, span[-1].wait_path));
	spans->last_ticks = ticks;
	thread->span--;
}

/* Before a wait begins: any sleep so far is not the wait's. */
static ALWAYS_INLINE void wait_prepare(struct thread *thread, uint64_t ticks)
{
	if (unlikely(ticks - MAX(thread->spans.last_ticks, thread->writer.history.ticks) >
		     LONG_CALL_TICKS))
		off_cpu_before_call(thread, ticks);
}

/* The thread has waited since the latest beginning or end of a span, and now goes on. */
static ALWAYS_INLINE void wait_account(struct thread *thread, uint64_t ticks)
{
	struct spans *spans = &thread->spans;
	uint64_t length = ticks - spans->last_ticks;

	blocking_note(thread, 0, 0);
	if (likely(length < SLOW_CALL_TICKS))
		return;
	if (length > LONG_CALL_TICKS)
		off_cpu_after_call(thread, thread->span->wait_path, spans->last_ticks, ticks);
	else
		spans->naps = (struct naps){ thread->span->wait_path, spans->naps.ticks + length };
}

/* `object` is what the wait awaits, or 0. Unless it `may_be_summed`, it is always written. */
static ALWAYS_INLINE struct span *wait_begin(struct thread *thread, uint32_t path, uint64_t object,
					     bool may_be_summed)
{
	uint64_t ticks = ticks_now();

	wait_prepare(thread, ticks);
	if (!may_be_summed)
		record(thread, RECORD_SPAN_BEGIN, FIELDS(ticks, path, object, true));
	span_push(thread, SPAN_WAIT, path, object, ticks);
	if (may_be_summed)
		span_defer(thread);
	blocking_note(thread, path, ticks);
	return thread->span;
}

/* Does nothing if the wait is gone, as it is in a child that was forked meanwhile. */
static ALWAYS_INLINE void wait_end(struct thread *thread, uint64_t ticks, uint64_t least_ticks,
				   bool in_vain)
{
	if (unlikely(thread->span->kind != SPAN_WAIT))
		return;
	wait_account(thread, ticks);
	span_end(thread, ticks, least_ticks, in_vain);
}

/* Records that the current call, which `name` names, lets those go on who await `object`. */
void record_signal(struct thread *thread, const struct path_name *name, uint64_t object,
		   uint64_t ticks);

/* The same, unless the object has had a signal a moment ago. */
void record_signal_sparingly(struct thread *thread, const struct path_name *name, uint64_t object,
			     uint64_t ticks);
