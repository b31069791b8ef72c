#include <limits.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <threads.h>
#include <ucontext.h>

#include "runtime/work.h"

FRAME static void *tenth(void *unused)
{
	burn(0.1);
	return unused;
}

FRAME static void *fifth(void *unused)
{
	burn(0.2);
	return unused;
}

FRAME static void in_order(void)
{
	run_threads(1, tenth, NULL);
	run_threads(1, fifth, NULL);
	burn(0.3);
}

FRAME static void *brief(void *unused)
{
	burn(0.0002);
	return unused;
}

FRAME static void short_lived(void)
{
	for (int i = 0; i < 500; i++)
		run_threads(3, brief, NULL);
}

static pthread_barrier_t all_alive;

FRAME static void *meet(void *unused)
{
	pthread_barrier_wait(&all_alive);
	burn(0.0005);
	return unused;
}

FRAME static void many_at_once(void)
{
	pthread_barrier_init(&all_alive, NULL, 600);
	run_threads(600, meet, NULL);
}

FRAME static void *nearly_full(void *unused)
{
	volatile char used[10 * 1024];

	for (size_t i = 0; i < sizeof used; i++)
		used[i] = 1;
	burn(0.2);
	return unused;
}

FRAME static void small_stack(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	EXPECT(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
	burn(0.001);
	run_threads(1, nearly_full, &attributes);
}

FRAME static int c11_routine(void *unused)
{
	burn(0.2);
	return unused ? 0 : -7;
}

FRAME static void c11(void)
{
	thrd_t thread;
	int result;

	EXPECT(thrd_create(&thread, c11_routine, NULL) == thrd_success);
	EXPECT(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *spin_for_ever(void *unused)
{
	for (;;)
		burn(0.001);
	return unused;
}

FRAME static void after_cancelling(void)
{
	burn(0.2);
}

/* Cancellation uses the same signal as the samples. */
FRAME static void cancelled(void)
{
	for (int i = 0; i < 20; i++) {
		pthread_t thread;
		void *result;
		EXPECT(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
		usleep(i * 100);
		EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
		EXPECT(result == PTHREAD_CANCELED);
	}
	after_cancelling();
}

FRAME static void exit_while_busy(void)
{
	pthread_t thread;

	for (int i = 0; i < 4; i++)
		EXPECT(pthread_create(&thread, NULL, spin_for_ever, NULL) == 0);
	burn(0.02);
	exit(5);
}

static ucontext_t home, fiber;

FRAME static void on_fiber(void)
{
	for (;;) {
		burn(0.001);
		EXPECT(write(STDOUT_FILENO, "", 0) == 0);
		swapcontext(&fiber, &home);
	}
}

FRAME static void fibers(void)
{
	static char stack[8192];

	burn(0.001);
	EXPECT(write(STDOUT_FILENO, "", 0) == 0);
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	makecontext(&fiber, on_fiber, 0);
	for (int i = 0; i < 200; i++)
		swapcontext(&home, &fiber);
}

FRAME static void tight_limits(void)
{
	pthread_attr_t attributes;

	EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }) == 0);
	EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 }) == 0);
	EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){ 32 << 20, 32 << 20 }) == 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	run_threads(2, tenth, &attributes);
}

FRAME static void many_in_little_space(void)
{
	pthread_attr_t attributes;

	EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){ 128 << 20, 128 << 20 }) == 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 32 << 10);
	pthread_barrier_init(&all_alive, NULL, 2000);
	run_threads(2000, meet, &attributes);
}

FRAME static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		burn(0.2);
	__asm__ volatile("");
}

FRAME static void too_deep(void)
{
	recurse(100000);
}

PLAY_ONE_OF(SCENE(many_in_little_space), SCENE(in_order), SCENE(short_lived), SCENE(many_at_once),
	    SCENE(small_stack), SCENE(c11), SCENE(cancelled), SCENE(exit_while_busy), SCENE(fibers),
	    SCENE(tight_limits), SCENE(too_deep))
