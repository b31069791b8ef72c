/*
 * One stack walk by tarry and by libunwind, at the bottom of fresh descents through 256 functions.
 *
 * usage: walk [DEPTH [ROUNDS]]
 * Prints `NAME NANOSECONDS ROUNDS`, the typical time of a walk, with warm processor caches and with
 * the first two levels flushed, as a sample finds them.
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "../tests/programs/unwind/process.h"
#include "bench.h"
#include "chain.h"

enum {
	MAX_FRAMES = 4096,
	PATHS = 64,
	FLUSH_BYTES = 6 << 20
};

static struct unwind_target target;
static _Alignas(64) struct unwind_cache cache;
static uintptr_t frames[MAX_FRAMES];

KEEP static size_t walk_nothing(void)
{
	return MAX_FRAMES;
}

KEEP static size_t walk_tarry(void)
{
	struct unwind_walk walk = { .frames = frames, .capacity = MAX_FRAMES };
	struct unwind_registers registers;

	unwind_registers_here(&registers);
	return unwind(&registers, &target, &cache, &walk) == UNWIND_COMPLETE ? walk.count : 0;
}

KEEP static size_t walk_libunwind(void)
{
	return unw_backtrace((void **)frames, MAX_FRAMES);
}

static struct {
	size_t (*walk)(void);
	bool cold;
	size_t depth;
	uint64_t ns;
} trial;

KEEP static void time_walk(void)
{
	static volatile char ballast[FLUSH_BYTES];

	for (size_t i = 0; trial.cold && i < sizeof ballast; i += 64)
		ballast[i]++;
	clock_ns(CLOCK_MONOTONIC);
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	size_t count = trial.walk();
	uint64_t end = clock_ns(CLOCK_MONOTONIC);
	if (count <= trial.depth) {
		fputs("walk: a stack was cut short\n", stderr);
		exit(1);
	}
	trial.ns = end - start;
}

/* The mean of the middle half, which is finer than the clock's step and deaf to interruptions. */
static double typical_ns(size_t (*walk)(void), size_t rounds)
{
	double *times = calloc(rounds, sizeof *times);
	size_t quarter = rounds / 4;
	double sum = 0;

	if (!times)
		abort();
	trial.walk = walk;
	for (size_t i = 0; i < rounds; i++) {
		chain_descend(trial.depth, i % PATHS, time_walk);
		times[i] = trial.ns;
	}
	qsort(times, rounds, sizeof *times, ascending);
	for (size_t i = quarter; i < rounds - quarter; i++)
		sum += times[i];
	free(times);
	return sum / (rounds - 2 * quarter);
}

static void compare_walkers(const char *state, size_t rounds)
{
	double clock = typical_ns(walk_nothing, rounds);

	printf("tarry_%s %.1f %zu\n", state, typical_ns(walk_tarry, rounds) - clock, rounds);
	printf("libunwind_%s %.1f %zu\n", state, typical_ns(walk_libunwind, rounds) - clock,
	       rounds);
}

int main(int argc, char **argv)
{
	size_t rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : 1000;

	trial.depth = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
	if (!rounds || !trial.depth || trial.depth > MAX_FRAMES / 2) {
		fputs("usage: walk [DEPTH [ROUNDS]]\n", stderr);
		return 2;
	}
	target = process_target();
	compare_walkers("warm", 20 * rounds);
	trial.cold = true;
	compare_walkers("cold", rounds);
	return 0;
}
