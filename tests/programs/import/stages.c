/* Burns CPU time in a constructor, main, a thread, an exit handler and a library. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

void library_work(void (*work)(void));

static volatile double sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) static void burn(void)
{
	for (double until = cpu_seconds() + 0.06; cpu_seconds() < until;)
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
