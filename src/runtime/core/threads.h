/* The life of a measured thread. */
#pragma once

#include "runtime/signal/state.h"

/* Prepares for threads, once per program. */
bool threads_start(void);

/* State for a thread that is about to be, with the next number. NULL if it cannot be measured. */
struct thread *thread_new(void);
void thread_discard(struct thread *thread);

/* What its creator signals, and the thread awaits. */
static inline uint64_t thread_start_object(const struct thread *thread)
{
	return thread->number + 1;
}

/* Starts recording the calling thread, as of `ticks`. It stays busy until thread_release(). */
void thread_begin(struct thread *thread, uint64_t ticks);

/* Ends the calling thread's record, naming the program that replaces it, if any. It stays busy. */
void thread_close(struct thread *thread, enum thread_end how, const char *successor);
/* Takes that back, since the call that was to be the end has failed. Keeps errno. */
void thread_reopen(struct thread *thread);

/* In a forked child: makes the one thread that came along the first of a new stream. */
void thread_restart_after_fork(struct thread *thread);

/* Makes every hook on the calling thread pass straight through. */
void thread_leave_unmeasured(void);

/* From here on, the calling thread and those that it starts only sleep where others would wait. */
static inline void thread_become_helper(void)
{
	if (current_thread)
		current_thread->is_helper = true;
}

/* Whether a signal stack of the program's can take our signal on top of one of its own. */
static inline bool signal_stack_serves_us(const stack_t *stack)
{
	return !(stack->ss_flags & SS_DISABLE) &&
	       stack->ss_size >= 2 * process.signal_frame_size + 512;
}

/* These two write to the calling thread's stream, also inside a recorded call. */
void thread_record_name(const char *name, enum name_extent extent);
PRINTF_LIKE(1, 2) void thread_note(const char *format, ...); /* see record_note() */
