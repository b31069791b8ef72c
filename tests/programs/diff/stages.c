/*
 * `solve` takes SOLVE and `assemble` ASSEMBLE seconds of CPU time. With an argument it is a
 * parallel program of that many threads, whose `solve` they share and whose `assemble` each
 * repeats.
 */
#include "runtime/work.h"

#define SOLVE 0.2
#define ASSEMBLE 0.2

/* A macro, so that each use is a loop of its own line. */
#define SPIN_UNTIL(end, sink)                    \
	do                                       \
		for (int i = 0; i < 100000; i++) \
			(sink) = (sink)*0.5 + 1; \
	while (seconds(CLOCK_THREAD_CPUTIME_ID) < (end))

static int threads = 1;

FRAME static void solve(void)
{
	volatile double sink = 0;
	double start = seconds(CLOCK_THREAD_CPUTIME_ID);

	/* first edit */
	SPIN_UNTIL(start + 0.2 / threads, sink);
	/* second edit */
	SPIN_UNTIL(start + (0.2 + SOLVE) / threads, sink);
}

FRAME static void assemble(void)
{
	volatile double sink = 0;
	double start = seconds(CLOCK_THREAD_CPUTIME_ID);

	SPIN_UNTIL(start + ASSEMBLE, sink);
}

static void *work(void *unused)
{
	solve();
	assemble();
	return unused;
}

int main(int argc, char **argv)
{
	threads = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
	if (argc > 1)
		run_threads(threads, work, NULL);
	else
		work(NULL);
	return 0;
}
