/* Spends equal CPU time in the main thread, another thread and a signal handler. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;

static double cpu_seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

KEEP void spin(void)
{
	for (double end = cpu_seconds(CLOCK_THREAD_CPUTIME_ID) + 0.3;
	     cpu_seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
}

KEEP void plain(void)
{
	spin();
	sink++;
}

KEEP void handler(int signal)
{
	spin();
	sink += signal;
}

KEEP void *worker(void *argument)
{
	spin();
	return argument;
}

int main(void)
{
	pthread_t thread;

	plain();
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	if (pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL))
		return 1;
	puts("done");
	return 0;
}
