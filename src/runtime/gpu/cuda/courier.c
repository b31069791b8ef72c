#include "runtime/gpu/cuda/courier.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/core/calls.h"
#include "runtime/core/hook.h"
#include "runtime/core/threads.h"
#include "runtime/gpu/cuda/library.h"

enum {
	ROUND_NS = 250 * 1000 * 1000,
	PATIENCE_ROUNDS = 12
};

HOOK_PREPARE(pthread_create)

static _Atomic uint32_t orders, deliveries; /* futexes */
static atomic_bool dismissed, gone;
static pid_t owner; /* a forked child has the handlers, but not the thread */

static void *make_rounds(void *unused UNUSED)
{
	thread_leave_unmeasured();
	pthread_setname_np(pthread_self(), OWN_THREAD_NAME);
	for (uint32_t served = 0; !gone;) {
		hub_await(&orders, served, ROUND_NS);

		bool last = dismissed;
		uint32_t ordered = orders;
		cupti.cuptiActivityFlushAll(
			last || ordered != served ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
		gone = last;
		if (last || ordered != served)
			hub_signal(&deliveries);
		served = ordered;
	}
	return NULL;
}

/* The caller may be a signal handler that interrupted CUDA, so it only asks, and not for ever. */
static void fetch_everything(void)
{
	uint32_t delivered = deliveries;

	if (gone || getpid() != owner)
		return;
	hub_signal(&orders);
	for (int i = 0; i < PATIENCE_ROUNDS && deliveries == delivered; i++)
		hub_await(&deliveries, delivered, ROUND_NS);
}

void courier_stop(void)
{
	struct thread *thread = thread_claim_anywhere(); /* so that the wait is not the program's */

	dismissed = true;
	fetch_everything();
	if (thread)
		thread_release(thread);
}

bool courier_start(void)
{
	sigset_t all, before;
	pthread_t id;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = NEXT(pthread_create)(&id, NULL, make_rounds, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure)
		return false;
	pthread_detach(id);
	owner = getpid();
	process.before_end[MODEL_CUDA] = fetch_everything;
	/* Registered after the driver's own handlers, it runs while the driver still works. */
	return atexit(courier_stop) == 0;
}
