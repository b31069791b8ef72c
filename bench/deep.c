/*
 * deep SECONDS PATHS [empty-handler]: spins at depth 100 and measures what interruptions cost it.
 *
 * The loop reads the clock without pause, so an interruption shows as a gap between two readings.
 * `lost_ns_per_second` is the gaps' sum in the median window, which a noisy machine hardly moves.
 * With a third argument, a handler that does nothing runs 250 times per CPU second.
 */
#include <signal.h>

#include "bench.h"
#include "chain.h"

enum {
	DEPTH = 100,
	ROUND_NS = 1000000,
	ROUNDS_PER_WINDOW = 40,
	SHORTEST_GAP_NS = 1000,
	LONGEST_GAP_NS = 500000, /* a longer one is another process's turn */
	PERIOD_NS = 4000000
};

static uint64_t run_ns, lost_ns;

static void spin(void)
{
	uint64_t before = clock_ns(CLOCK_MONOTONIC);

	for (uint64_t end = run_ns + ROUND_NS; run_ns < end;) {
		uint64_t after = clock_ns(CLOCK_MONOTONIC), gap = after - before;
		if (gap < LONGEST_GAP_NS) {
			run_ns += gap;
			lost_ns += gap > SHORTEST_GAP_NS ? gap : 0;
		}
		before = after;
	}
}

static void do_nothing(int number UNUSED)
{
}

static bool start_empty_handler(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	struct itimerspec times = { .it_value.tv_nsec = PERIOD_NS,
				    .it_interval.tv_nsec = PERIOD_NS };
	timer_t timer;

	return signal(SIGPROF, do_nothing) != SIG_ERR &&
	       timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 &&
	       timer_settime(timer, 0, &times, NULL) == 0;
}

int main(int argc, char **argv)
{
	long windows =
		number_argument(argc, argv, 1) * NS_PER_SECOND / ROUND_NS / ROUNDS_PER_WINDOW;
	long paths = number_argument(argc, argv, 2), round = 0;
	double losses[windows];

	if (argc > 3 && !start_empty_handler()) {
		perror("deep: timer");
		return 1;
	}
	for (long window = 0; window < windows; window++) {
		run_ns = lost_ns = 0;
		for (int i = 0; i < ROUNDS_PER_WINDOW; i++)
			chain_descend(DEPTH, round++ % paths, spin);
		losses[window] = (double)lost_ns / run_ns * NS_PER_SECOND;
	}
	print_result("lost_ns_per_second", median(losses, windows));
	print_result("cpu_seconds", clock_ns(CLOCK_THREAD_CPUTIME_ID) * 1e-9);
	return 0;
}
