#include "runtime/core/threads.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/core/calls.h"
#include "runtime/core/process.h"
#include "runtime/core/sampler.h"
#include "runtime/signal/meetings.h"
#include "runtime/signal/memory.h"

/*
 * One mapping holds a guard, the signal stack, the work stack and the state. The signal stack is
 * roomy because the program's own SA_ONSTACK handlers run there if it has set up no other.
 */
enum {
	GUARD_SIZE = 64 << 10,
	SIGNAL_STACK_SIZE = 128 << 10,
	WORK_STACK_SIZE = 64 << 10
};
enum {
	STATE_OFFSET = GUARD_SIZE + SIGNAL_STACK_SIZE + WORK_STACK_SIZE
};

/* Under `ulimit -v` we take at most this part. Further threads are sampled from outside. */
enum {
	ADDRESS_SPACE_DIVISOR = 8
};

static pthread_key_t exit_key;
static _Atomic size_t mapped_threads;

/* Whoever finds the list in use does without it, so nobody ever waits here. */
static atomic_flag spares_in_use = ATOMIC_FLAG_INIT;
static struct thread *spares;

static struct thread *take_spare(void)
{
	if (atomic_flag_test_and_set(&spares_in_use))
		return NULL;
	struct thread *thread = spares;
	if (thread)
		spares = thread->next_spare;
	atomic_flag_clear(&spares_in_use);
	return thread;
}

void thread_discard(struct thread *thread)
{
	if (atomic_flag_test_and_set(&spares_in_use)) {
		paths_free(thread);
		spans_free(thread);
		pages_free(thread->many_frames, FRAME_LIMIT * sizeof(uintptr_t));
		mapped_threads--;
		pages_free((char *)thread - STATE_OFFSET, STATE_OFFSET + sizeof *thread);
		return;
	}
	thread->next_spare = spares;
	spares = thread;
	atomic_flag_clear(&spares_in_use);
}

static bool has_address_space(void)
{
	struct rlimit limit;
	size_t each = STATE_OFFSET + sizeof(struct thread) + 2 * BLOCK_SIZE_BYTES;

	return getrlimit(RLIMIT_AS, &limit) ||
	       mapped_threads * each <= limit.rlim_cur / ADDRESS_SPACE_DIVISOR;
}

static struct thread *map_thread(void)
{
	char *mapping =
		has_address_space() ? pages_allocate(STATE_OFFSET + sizeof(struct thread)) : NULL;
	if (!mapping)
		return NULL;
	mapped_threads++;

	struct thread *thread = (struct thread *)(mapping + STATE_OFFSET);
	syscall(SYS_mprotect, mapping, GUARD_SIZE, PROT_NONE);
	thread->own_signal_stack =
		(stack_t){ .ss_sp = mapping + GUARD_SIZE, .ss_size = SIGNAL_STACK_SIZE };
	thread->work_stack_top = thread;
	return thread;
}

static void reset_stream(struct thread *thread)
{
	memset(&thread->writer, 0, sizeof thread->writer);
	spans_reset(thread);
	thread->span->root = NULL;
	thread->regions = NULL;
	thread->stopwatch = (struct stopwatch){ 0 };
	paths_forget(thread);
	thread->paths.last_id = thread->call_path = thread->latest_path = 0;
	thread->latest_request = thread->accounted_cpu_ns = thread->next_sample_ticks = 0;
	thread->stopped = thread->sample_due = thread->is_helper = false;
	memset(thread->io_sums, 0, sizeof thread->io_sums);
	thread->number = process.thread_count++;
}

struct thread *thread_new(void)
{
	struct thread *thread = process.is_confined ? NULL : take_spare() ?: map_thread();

	if (!thread)
		return NULL;
	reset_stream(thread);
	thread->routine = NULL;
	thread->stack_low = thread->stack_high = 0;
	return thread;
}

/* The kernel's signal frame alone can overflow a small thread stack. */
static void use_own_signal_stack(struct thread *thread)
{
	stack_t *theirs = &thread->program_signal_stack;

	if (syscall(SYS_sigaltstack, &thread->own_signal_stack, theirs))
		*theirs = (stack_t){ .ss_flags = SS_DISABLE };
	else if (signal_stack_serves_us(theirs))
		syscall(SYS_sigaltstack, theirs, NULL);
}

static bool leave_own_signal_stack(const struct thread *thread)
{
	stack_t current, none = { .ss_flags = SS_DISABLE };

	return syscall(SYS_sigaltstack, NULL, &current) == 0 &&
	       (current.ss_sp != thread->own_signal_stack.ss_sp ||
		syscall(SYS_sigaltstack, &none, NULL) == 0);
}

static void begin_stream(struct thread *thread, uint64_t ticks)
{
	uint64_t start = thread->routine && !thread->is_helper ? thread_start_object(thread) : 0;

	thread_reclaim(thread);
	thread->id = current_thread_id();
	thread->writer.history.ticks = ticks;
	record_with_blob(thread, RECORD_THREAD_BEGIN, FIELDS(ticks, thread->id, THREAD_HOST, start),
			 NULL, 0);
	off_cpu_start(thread);
	sampler_start(thread);
}

void thread_begin(struct thread *thread, uint64_t ticks)
{
	use_own_signal_stack(thread);
	/* A counter may signal as soon as it is open. */
	thread_reclaim(thread);
	current_thread = thread;
	begin_stream(thread, ticks);
	pthread_setspecific(exit_key, thread);
}

void thread_restart_after_fork(struct thread *thread)
{
	meetings_forget();
	reset_stream(thread);
	thread->routine = NULL;
	begin_stream(thread, ticks_now());
}

void thread_close(struct thread *thread, enum thread_end how, const char *successor)
{
	thread_reclaim(thread);
	sampler_stop(thread);
	for (size_t i = 0; how != THREAD_RETURNED && i < COUNT_OF(process.before_end); i++)
		if (process.before_end[i])
			process.before_end[i]();
	if (thread->regions)
		process.finish_regions(thread, how);

	uint32_t routine =
		thread->routine ? path_of_address(thread, (uintptr_t)thread->routine) : 0;
	off_cpu_end(thread);
	if (how == THREAD_RETURNED)
		span_end_if_abandoned(thread, thread->stack_high - 1);

	uint32_t place = thread->call_path ?: thread->span->wait_path ?: routine;
	uint64_t unsampled_us = sample_settle(thread, place, ticks_now());
	if (thread->call_path)
		call_leave(thread, ticks_now());
	if (how == THREAD_RETURNED && !thread->is_helper)
		record(thread, RECORD_SIGNAL,
		       FIELDS(ticks_now(), 0, pthread_self(), HANDOVER_THREAD_END));
	record_with_blob(thread, RECORD_THREAD_END, FIELDS(ticks_now(), unsampled_us, how, routine),
			 successor, successor ? strlen(successor) : 0);
	writer_close(thread);
}

void thread_reopen(struct thread *thread)
{
	KEEP_ERRNO;

	writer_reopen(thread);
	record(thread, RECORD_EXEC_FAILED, FIELDS(0));
	sampler_start(thread);
	thread_release(thread);
}

/* A stand-in that is always busy, so that hooks need no further test. */
static struct thread *unmeasured(void)
{
	static struct thread stand_in;

	stand_in.busy = stand_in.stopped = true;
	return &stand_in;
}

void thread_leave_unmeasured(void)
{
	current_thread = unmeasured();
	current_regions = NULL;
}

static void on_thread_exit(void *state)
{
	struct thread *thread = state;
	KEEP_ERRNO;

	if (thread != current_thread)
		return;
	thread_close(thread, THREAD_RETURNED, NULL);
	thread_leave_unmeasured();
	if (leave_own_signal_stack(thread))
		thread_discard(thread);
}

bool threads_start(void)
{
	return pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static void find_stack(struct thread *thread)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attributes))
		return;
	if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
		thread->stack_low = (uintptr_t)low;
		thread->stack_high = (uintptr_t)low + size;
	}
	pthread_attr_destroy(&attributes);
}

struct thread *thread_adopt(void)
{
	KEEP_ERRNO;

	if (!process_start())
		return current_thread ? current_thread : unmeasured();
	if (current_thread)
		return current_thread;

	thread_leave_unmeasured();
	struct thread *thread = thread_new();
	if (!thread)
		return unmeasured();
	find_stack(thread);
	thread_begin(thread, ticks_now());
	thread->accounted_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	thread_release(thread);
	return thread;
}
