/* Burns CPU time in a constructor, main, a thread, an exit handler and a library. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

void library_work(void (*work)(void));

static volatile double sink;

/* The kernel's name for the calling thread's user time, which it counts in ticks. */
#define CLOCK_THREAD_USER_TIME ((clockid_t)-3)

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Samples come at ticks, and on a shared core a thread can run for long between them. */
__attribute__((noinline)) static void burn(void)
{
	double exact = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.06;
	double in_ticks = seconds_on(CLOCK_THREAD_USER_TIME) + 0.04;

	while (seconds_on(CLOCK_THREAD_USER_TIME) < in_ticks ||
	       seconds_on(CLOCK_THREAD_CPUTIME_ID) < exact)
		for (int i = 0; i < 100000; i++)
			sink = sink * 0.5 + i; /* the hot line */
}

__attribute__((constructor)) static void early(void)
{
	burn();
	sink = 0;
}

static void late(void)
{
	burn();
	sink = 0;
}

static void *worker(void *argument)
{
	burn();
	return argument;
}

int main(void)
{
	pthread_t thread;

	atexit(late);
	burn();
	library_work(burn);
	return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
