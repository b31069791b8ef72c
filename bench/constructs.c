/* constructs CASE THREADS COUNT: nanoseconds for one construct, in the median batch of COUNT. */
#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "bench.h"
#include "format/ticks.h"

enum {
	BATCHES = 11
};

static int threads;
static volatile long done;

static void parallel(long count)
{
	for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(threads)
		__asm__ volatile("");
	}
}

static void barrier(long count)
{
#pragma omp parallel num_threads(threads)
	for (long i = 0; i < count; i++) {
#pragma omp barrier
	}
}

static void critical(long count)
{
#pragma omp parallel num_threads(threads)
	for (long i = 0; i < count / threads; i++) {
#pragma omp critical
		done++;
	}
}

static void task(long count)
{
#pragma omp parallel num_threads(threads)
#pragma omp single
	for (long i = 0; i < count; i++) {
#pragma omp task
		done = i;
	}
}

/* Inside a team, since libc spares a lone thread the atomic instructions. */
static void mutex(long count)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#pragma omp parallel num_threads(threads)
#pragma omp master
	for (long i = 0; i < count; i++) {
		pthread_mutex_lock(&lock);
		done++;
		pthread_mutex_unlock(&lock);
	}
}

static void clock_read(long count)
{
	for (long i = 0; i < count; i++)
		done = (long)ticks_read(TICKS_TSC);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} cases[] = { { "parallel", parallel }, { "barrier", barrier }, { "critical", critical },
		      { "task", task },		{ "mutex", mutex },	{ "clock", clock_read } };
	long count = number_argument(argc, argv, 3);
	double ns[BATCHES];

	threads = (int)number_argument(argc, argv, 2);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		for (int batch = 0; batch < BATCHES; batch++) {
			uint64_t start = clock_ns(CLOCK_MONOTONIC);
			cases[i].run(count);
			ns[batch] = (double)(clock_ns(CLOCK_MONOTONIC) - start) / (double)count;
		}
		print_result("ns", median(ns, BATCHES));
		return 0;
	}
	return 2;
}
