/*
 * handler SECONDS PATHS: spins at depth 100 under `tarry run`, and times tarry's signal handler.
 *
 * It puts a handler of its own in front, which calls tarry's and then an empty one. What the
 * interrupt and the signal cost varies by more than the difference, and so is left out.
 * Prints `beyond_empty_ns` for each second: the mean, as a slow sample costs the program too.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"
#include "chain.h"

enum {
	DEPTH = 100,
	SAMPLE_SIGNAL = 32,
	ROUND_NS = 1000000,
	LONGEST_SAMPLE_NS = 100000, /* a longer one has lost its core */
};

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* As the kernel has it, since libc hides this signal. */
static struct action {
	signal_handler *handler;
	unsigned long flags, restorer, mask;
} tarrys;

static volatile double excess_ns, samples;

static void do_nothing(int number UNUSED, siginfo_t *info UNUSED, void *context UNUSED)
{
}

static void time_handlers(int number, siginfo_t *info, void *context)
{
	static signal_handler *volatile empty = do_nothing;

	clock_ns(CLOCK_MONOTONIC); /* warms the clock's own code */
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	empty(number, info, context);
	uint64_t middle = clock_ns(CLOCK_MONOTONIC);
	tarrys.handler(number, info, context);
	uint64_t end = clock_ns(CLOCK_MONOTONIC);

	if (end - start < LONGEST_SAMPLE_NS) {
		excess_ns += (double)(end - middle) - (double)(middle - start);
		samples++;
	}
}

static void spin(void)
{
	for (uint64_t end = clock_ns(CLOCK_MONOTONIC) + ROUND_NS; clock_ns(CLOCK_MONOTONIC) < end;)
		for (volatile int i = 0; i < 1000; i++)
			continue;
}

int main(int argc, char **argv)
{
	long seconds = number_argument(argc, argv, 1), paths = number_argument(argc, argv, 2);

	syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &tarrys, sizeof tarrys.mask);
	struct action own = tarrys;
	own.handler = time_handlers;
	if (!tarrys.handler ||
	    syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &own, NULL, sizeof own.mask)) {
		fputs("handler: run it under tarry\n", stderr);
		return 1;
	}
	/* In the first second the paths become known. */
	for (long second = 0; second <= seconds; second++) {
		excess_ns = samples = 0;
		for (long round = 0; round < (long)NS_PER_SECOND / ROUND_NS; round++)
			chain_descend(DEPTH, round % paths, spin);
		if (second)
			print_result("beyond_empty_ns", excess_ns / samples);
	}
	return 0;
}
