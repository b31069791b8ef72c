#include "runtime/core/threads.h"

#include <pthread.h>
#include <threads.h>

#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/waits.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/memory.h"

HOOK_PREPARE(pthread_create)
HOOK_PREPARE(pthread_cancel)
HOOK_PREPARE(thrd_create)

/*
 * pthread_getattr_np() would allocate, and so give every thread a malloc arena. The thread's
 * descriptor lies at the top of its stack, and the size is known; until the thread starts,
 * `stack_low` holds that. The lowest eighth is left to checked reads, to be safe.
 */
static void begin_new_thread(struct thread *thread)
{
	KEEP_ERRNO;

	thread->stack_high = (uintptr_t)pthread_self();
	thread->stack_low = thread->stack_high - thread->stack_low / 8 * 7;
	thread_begin(thread, ticks_now());
	thread_release(thread);
}

static void *run_posix_thread(void *state)
{
	struct thread *thread = state;
	void *(*routine)(void *) = thread->routine;
	void *argument = thread->argument;

	if ((uintptr_t)routine >= process.helper_code_start &&
	    (uintptr_t)routine < process.helper_code_end) {
		thread_leave_unmeasured();
		pthread_setname_np(pthread_self(), OWN_THREAD_NAME);
		thread_discard(thread);
	} else {
		begin_new_thread(thread);
	}
	return routine(argument);
}

static int run_c11_thread(void *state)
{
	struct thread *thread = state;

	begin_new_thread(thread);
	return ((thrd_start_t)(void (*)(void))thread->routine)(thread->argument);
}

static size_t stack_size_for(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

static void signal_start(struct thread *thread)
{
	static const struct path_name name = { "pthread_create",
					       PATH_HANDOVER + HANDOVER_THREAD_START };
	struct thread *creator = claim_outside_waits();

	thread->is_helper = !creator || creator->is_helper;
	if (!thread->is_helper)
		record_signal(creator, &name, thread_start_object(thread), ticks_now());
	if (creator)
		thread_release(creator);
}

static struct thread *prepare_thread(void (*routine)(void), void *argument,
				     const pthread_attr_t *attributes)
{
	KEEP_ERRNO;
	struct thread *thread = process_start() && !process.hub->closed ? thread_new() : NULL;

	if (thread) {
		thread->routine = (void *(*)(void *))routine;
		thread->argument = argument;
		thread->stack_low = stack_size_for(attributes);
		signal_start(thread);
	}
	return thread;
}

EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
			    void *(*routine)(void *), void *argument)
{
	struct thread *thread = prepare_thread((void (*)(void))routine, argument, attributes);
	if (!thread)
		return NEXT(pthread_create)(id, attributes, routine, argument);

	int failure = NEXT(pthread_create)(id, attributes, run_posix_thread, thread);
	if (failure)
		thread_discard(thread);
	return failure;
}

EXPORTED int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
	struct thread *thread = prepare_thread((void (*)(void))routine, argument, NULL);
	if (!thread)
		return NEXT(thrd_create)(id, routine, argument);

	int outcome = NEXT(thrd_create)(id, run_c11_thread, thread);
	if (outcome != thrd_success)
		thread_discard(thread);
	return outcome;
}

static void reinstall_handler(void *unused UNUSED)
{
	if (process.hub)
		handler_reinstall();
}

/* At its first use this puts libc's handler on our signal. A thread may cancel itself. */
EXPORTED int pthread_cancel(pthread_t id)
{
	int failure;

	pthread_cleanup_push(reinstall_handler, NULL);
	failure = NEXT(pthread_cancel)(id);
	pthread_cleanup_pop(true);
	return failure;
}
