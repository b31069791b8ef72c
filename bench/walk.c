/*
 * One stack walk by tarry and by libunwind, at the bottom of fresh descents through 256 functions.
 *
 * usage: walk [DEPTH [ROUNDS]]
 * Prints `NAME NANOSECONDS ROUNDS`, the typical time of a walk, with warm processor caches and with
 * the first two levels flushed, as a sample finds them.
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <stdlib.h>

#include "../tests/programs/unwind/process.h"
#include "base/clock.h"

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
} trial;

KEEP static uint64_t time_walk(void)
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
	return end - start;
}

typedef uint64_t level(size_t depth, uint64_t path);
static level *const levels[256];

#define DEFINE(id)                                                                           \
	KEEP static uint64_t level_##id(size_t depth, uint64_t path)                         \
	{                                                                                    \
		volatile uint64_t pad[1 + 0x##id % 13];                                      \
		pad[0] = 0x##id;                                                             \
		path = path * 6364136223846793005u + 1442695040888963407u;                   \
		uint64_t ns = depth > 1 ? levels[path >> 56](depth - 1, path) : time_walk(); \
		return ns + pad[0] - 0x##id;                                                 \
	}
#define NAME(id) level_##id,
/* clang-format off */
#define ROW(X, h) X(h##0) X(h##1) X(h##2) X(h##3) X(h##4) X(h##5) X(h##6) X(h##7) \
	X(h##8) X(h##9) X(h##a) X(h##b) X(h##c) X(h##d) X(h##e) X(h##f)
#define ALL(X) ROW(X, 0) ROW(X, 1) ROW(X, 2) ROW(X, 3) ROW(X, 4) ROW(X, 5) ROW(X, 6) ROW(X, 7) \
	ROW(X, 8) ROW(X, 9) ROW(X, a) ROW(X, b) ROW(X, c) ROW(X, d) ROW(X, e) ROW(X, f)
/* clang-format on */
ALL(DEFINE)
static level *const levels[256] = { ALL(NAME) };

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The mean of the middle half, which is finer than the clock's step and deaf to interruptions. */
static double typical_ns(size_t (*walk)(void), size_t rounds)
{
	uint64_t *times = calloc(rounds, sizeof *times);
	size_t quarter = rounds / 4;
	double sum = 0;

	if (!times)
		abort();
	trial.walk = walk;
	for (size_t i = 0; i < rounds; i++)
		times[i] = levels[i % PATHS](trial.depth, i % PATHS);
	qsort(times, rounds, sizeof *times, compare_times);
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
