/*
 * What an adapter needs to record a call:
 *
 *	struct thread *thread = thread_claim();
 *	if (!thread)
 *		return real(...);
 *	uint32_t path = CALL_PATH(thread, &name);
 *	call_enter(thread, path, ticks_now());
 *	record(thread, RECORD_SEND, FIELDS(...));
 *	thread_release(thread);
 *	result = real(...);
 *	thread_reclaim(thread);
 *	call_leave(thread, ticks_now());
 *	thread_release(thread);
 *
 * A poll stays claimed across the real call, and then ends in poll_failed() or, if it found
 * something, in call_enter() and call_leave() with the two times that it took.
 */
#pragma once

#include "base/hash.h"
#include "runtime/signal/off_cpu.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/sample.h"
#include "runtime/signal/writer.h"

enum {
	/* About ten microseconds: what returns sooner has hardly left its core. */
	SLOW_CALL_TICKS = 1500,
	/* About a third of a millisecond: long enough to ask the kernel whether it has. */
	LONG_CALL_TICKS = 50000
};

/* Starts measuring the calling thread, if it can be. Never NULL. */
struct thread *thread_adopt(void);

uint32_t call_path_by_walking(struct thread *thread, const struct unwind_registers *registers,
			      uintptr_t site, const struct path_name *name);
void poll_fold_open(struct thread *thread, uint32_t path, uint64_t first_ticks);

static ALWAYS_INLINE void thread_reclaim(struct thread *thread)
{
	thread->busy = true;
	atomic_signal_fence(memory_order_seq_cst);
}

/* Holds samples off so that records can be written. NULL if unmeasured or inside a call already. */
static ALWAYS_INLINE struct thread *thread_claim(void)
{
	struct thread *thread = current_thread;

	if (unlikely(!thread))
		thread = thread_adopt();
	if (unlikely(thread->busy || thread->call_path))
		return NULL;
	thread_reclaim(thread);
	return thread;
}

/* Like thread_claim(), but also inside a recorded call. */
static ALWAYS_INLINE struct thread *thread_claim_anywhere(void)
{
	struct thread *thread = likely(current_thread) ? current_thread : thread_adopt();

	if (unlikely(thread->busy))
		return NULL;
	thread_reclaim(thread);
	return thread;
}

static ALWAYS_INLINE void thread_release(struct thread *thread)
{
	if (unlikely(thread->sample_due))
		sample_take_deferred(thread);
	writer_commit(thread);
	atomic_signal_fence(memory_order_seq_cst);
	thread->busy = false;
}

/* One stack leads to different paths in different parallel regions and tasks. */
static ALWAYS_INLINE uintptr_t memo_site(const struct thread *thread, uintptr_t site)
{
	return site ^ (uintptr_t)thread->span->root << 16;
}

static ALWAYS_INLINE struct path_memo **memo_bucket(struct thread *thread, uintptr_t site,
						    uintptr_t sp)
{
	return &thread->memo_buckets[((site ^ sp << 7) * 0x9e3779b97f4a7c15u) >> 56];
}

/* Compares in the order of the walk, so each word read is one that a real walk would read. */
static ALWAYS_INLINE bool memo_holds(const struct path_memo *memo, uintptr_t site, uintptr_t sp,
				     const struct path_name *name)
{
	if (memo->site != site || memo->sp != sp || memo->name != name)
		return false;
	for (const struct unwind_input *input = memo->inputs, *end = input + memo->input_count;
	     input < end; input++)
		if (*(const volatile uintptr_t *)input->address != input->value)
			return false;
	return true;
}

static ALWAYS_INLINE uint32_t call_path_from(struct thread *thread, uintptr_t site,
					     const struct path_name *name)
{
	struct unwind_registers registers;

	unwind_registers_here(&registers);
	atomic_signal_fence(memory_order_seq_cst);
	uintptr_t sp = unwind_registers_sp(&registers);
	site = memo_site(thread, site);
	if (likely(thread->code_generation ==
		   atomic_load_explicit(&process.code_generation, memory_order_relaxed)))
		for (const struct path_memo *memo = *memo_bucket(thread, site, sp); memo;
		     memo = memo->next)
			if (likely(memo_holds(memo, site, sp, name)))
				return thread->latest_path = memo->path;
	return thread->latest_path = call_path_by_walking(thread, &registers, site, name);
}

/*
 * The path of the current stack with `name` as its leaf. It is quickest in the very function that
 * the program called. One name goes with one such function.
 */
#define CALL_PATH(thread, name) call_path_from(thread, (uintptr_t)__builtin_return_address(0), name)

/* Where cores are short, libraries yield theirs in much shorter calls. */
static ALWAYS_INLINE bool may_have_left_core(const struct thread *thread, uint64_t ticks)
{
	uint64_t length = ticks - thread->writer.history.ticks;

	return unlikely(length > SLOW_CALL_TICKS) &&
	       (length > LONG_CALL_TICKS || thread->crowded_samples);
}

static ALWAYS_INLINE void call_enter(struct thread *thread, uint32_t path, uint64_t ticks)
{
	if (may_have_left_core(thread, ticks))
		off_cpu_before_call(thread, ticks);

	uint8_t *at = writer_room(thread);
	thread->writer.at = encode_enter(at, &thread->writer.history, ticks, path);
	thread->call_path = path;
}

static ALWAYS_INLINE void call_leave(struct thread *thread, uint64_t ticks)
{
	if (may_have_left_core(thread, ticks))
		off_cpu_after_call(thread, thread->call_path, thread->writer.history.ticks, ticks);

	uint8_t *at = writer_room(thread);
	thread->writer.at = encode_leave(at, &thread->writer.history, ticks);
	thread->call_path = 0;
}

/* Call it after each record that starts a request. Returns the request's number. */
static ALWAYS_INLINE uint64_t request_started(struct thread *thread)
{
	return ++thread->latest_request;
}

/* Counts a poll that found nothing. It writes no record until something else happens. */
static ALWAYS_INLINE void poll_failed(struct thread *thread, uint32_t path, uint64_t enter_ticks,
				      uint64_t leave_ticks)
{
	struct writer *writer = &thread->writer;
	struct poll_fold *fold = writer->folds, *end = fold + writer->fold_count;

	while (fold < end && fold->path != path)
		fold++;
	if (unlikely(fold == end)) {
		poll_fold_open(thread, path, enter_ticks);
		fold = &writer->folds[writer->fold_count - 1];
	}
	fold->count++;
	fold->inside_ticks += leave_ticks > enter_ticks ? leave_ticks - enter_ticks : 0;
	writer->last_poll_ticks = leave_ticks;
}
