/*
 * deep SECONDS PATHS: spins at depth 100 and measures what interruptions cost it.
 *
 * The loop reads the clock without pause, so an interruption shows as a gap between two readings.
 * `lost_ns_per_second` is the gaps' sum in the median window, which a noisy machine hardly moves.
 */
#include "bench.h"
#include "chain.h"

enum {
	DEPTH = 100,
	ROUND_NS = 1000000,
	ROUNDS_PER_WINDOW = 40,
	SHORTEST_GAP_NS = 1000,
	LONGEST_GAP_NS = 500000, /* a longer one is another process's turn */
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

int main(int argc, char **argv)
{
	long windows =
		number_argument(argc, argv, 1) * NS_PER_SECOND / ROUND_NS / ROUNDS_PER_WINDOW;
	long paths = number_argument(argc, argv, 2), round = 0;
	double losses[windows];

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
