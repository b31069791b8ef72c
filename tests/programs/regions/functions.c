/* functions SCENE COUNT: calls whose number and length are known. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "regions/timing.h"

static long count;

KEPT long leaf(long value)
{
	OPAQUE(value);
	return value + 1;
}

KEPT long once(long value)
{
	return leaf(value);
}

KEPT long twice(long value)
{
	return leaf(leaf(value));
}

KEPT void paths(void)
{
	for (long i = 0; i < count; i++)
		twice(once(i));
}

KEPT long tree(long depth)
{
	long sum = depth ? tree(depth - 1) + tree(depth - 1) : 1;

	OPAQUE(sum);
	return sum;
}

KEPT long chain(long depth)
{
	long length = depth ? chain(depth - 1) : 0;

	OPAQUE(length);
	return length + 1;
}

static long comparisons;

KEPT int compare(const void *a, const void *b)
{
	comparisons++;
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

KEPT void recursion(void)
{
	long *numbers = calloc(count, sizeof *numbers);

	tree(18);
	chain(5000);
	for (long i = 0; i < count; i++)
		numbers[i] = i * 7919 % count;
	qsort(numbers, count, sizeof *numbers, compare);
	printf("%ld\n", comparisons);
	free(numbers);
}

KEPT double brief(void)
{
	return spin(40e-6);
}

KEPT double lengthy(void)
{
	return spin(300e-6);
}

KEPT double sleepy(void)
{
	double start = seconds_on(CLOCK_MONOTONIC);

	usleep(500);
	return seconds_on(CLOCK_MONOTONIC) - start;
}

KEPT void times(void)
{
	double seconds[3] = { 0 };

	for (long i = 0; i < count; i++) {
		seconds[0] += brief();
		seconds[1] += lengthy();
		seconds[2] += sleepy();
	}
	printf("brief %.9f\nlengthy %.9f\nsleepy %.9f\n", seconds[0], seconds[1], seconds[2]);
}

static jmp_buf landing;

KEPT void jumper(void)
{
	longjmp(landing, 1);
}

KEPT void passed(void)
{
	jumper();
	leaf(0);
}

KEPT void jumps(void)
{
	for (volatile long i = 0; i < count; i++)
		if (setjmp(landing))
			once(0);
		else
			passed();
}

static pthread_barrier_t counted;

KEPT void *ending_thread(void *how)
{
	paths();
	pthread_barrier_wait(&counted);
	if (how)
		pthread_exit(NULL);
	for (;;)
		pause();
}

/* One thread exits, one is cancelled, and one is still there at the end. */
KEPT void threads(void)
{
	pthread_t ids[3];

	pthread_barrier_init(&counted, NULL, 4);
	for (int i = 0; i < 3; i++)
		pthread_create(&ids[i], NULL, ending_thread, i ? NULL : ids);
	pthread_barrier_wait(&counted);
	pthread_cancel(ids[1]);
	pthread_join(ids[0], NULL);
	pthread_join(ids[1], NULL);
	exit(0);
}

KEPT void forks(void)
{
	paths();
	pid_t child = fork();
	paths();
	if (child)
		waitpid(child, NULL, 0);
}

KEPT void killed(void)
{
	paths();
	raise(SIGKILL);
}

static volatile long handled;

KEPT void handler(int number)
{
	handled += number == SIGALRM;
}

KEPT void signals(void)
{
	signal(SIGALRM, handler);
	ualarm(100, 100);
	while (handled < count)
		twice(0);
	ualarm(0, 0);
	printf("%ld\n", handled);
}

static ucontext_t fiber, resumer;

KEPT void suspend(void)
{
	swapcontext(&fiber, &resumer);
}

KEPT void fiber_body(void)
{
	for (;;) {
		once(0);
		suspend();
	}
}

KEPT void *resume(void *unused)
{
	swapcontext(&resumer, &fiber);
	twice(0);
	return unused;
}

/* Each call of suspend() begins on one thread and ends on another. */
KEPT void fibers(void)
{
	static char stack[1 << 18];
	pthread_t id;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	makecontext(&fiber, fiber_body, 0);
	for (long i = 0; i < count; i++) {
		pthread_create(&id, NULL, resume, NULL);
		pthread_join(id, NULL);
		resume(NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "paths", paths },   { "recursion", recursion }, { "times", times },
		       { "jumps", jumps },   { "threads", threads },	 { "forks", forks },
		       { "killed", killed }, { "fibers", fibers },	 { "signals", signals } };

	count = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
