/*
 * One stack walk by tarry and by libunwind, at the bottom of fresh descents through 256 functions.
 *
 * usage: walk [DEPTH [ROUNDS]]
 * Prints `WALKER_CASE NANOSECONDS ROUNDS`, the typical time of a walk, for these cases:
 *   call    called directly, with warm caches
 *   sample  in the handler of a timer that interrupts a loop which touches no memory
 *   cold    the same, after the loop has flushed the first two levels of cache
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <signal.h>
#include <unistd.h>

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

/* Returns the number of frames. `context` is NULL outside a signal handler. */
typedef size_t walker(const void *context);

KEEP static size_t walk_nothing(const void *context)
{
	(void)context;
	return MAX_FRAMES;
}

KEEP static size_t walk_tarry(const void *context)
{
	struct unwind_walk walk = { .frames = frames, .capacity = MAX_FRAMES };
	struct unwind_registers registers;

	if (context)
		unwind_registers_from_context(&registers, context);
	else
		unwind_registers_here(&registers);
	return unwind(&registers, &target, &cache, &walk) == UNWIND_COMPLETE ? walk.count : 0;
}

KEEP static size_t walk_libunwind(const void *context)
{
	(void)context;
	return unw_backtrace((void **)frames, MAX_FRAMES);
}

static struct {
	walker *walk;
	enum occasion {
		CALL,
		SAMPLE,
		COLD
	} occasion;
	size_t depth;
	volatile size_t frame_count;
	volatile uint64_t ns;
} trial;

static void time_walk(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	clock_ns(CLOCK_MONOTONIC); /* warms the clock's own code */
	uint64_t start = clock_ns(CLOCK_MONOTONIC);
	trial.frame_count = trial.walk(context);
	trial.ns = clock_ns(CLOCK_MONOTONIC) - start + 1;
}

KEEP static void bottom(void)
{
	static volatile char ballast[FLUSH_BYTES];

	trial.ns = 0;
	for (size_t i = 0; trial.occasion == COLD && i < sizeof ballast; i += 64)
		ballast[i]++;
	if (trial.occasion == CALL)
		time_walk(0, NULL, NULL);
	else
		ualarm(200, 0);
	while (!trial.ns)
		continue;
	if (trial.frame_count <= trial.depth) {
		fputs("walk: a stack was cut short\n", stderr);
		exit(1);
	}
}

/* The mean of the middle half, which is finer than the clock's step and deaf to interruptions. */
static double typical_ns(double *times, size_t count)
{
	size_t quarter = count / 4;
	double sum = 0;

	qsort(times, count, sizeof *times, ascending);
	for (size_t i = quarter; i < count - quarter; i++)
		sum += times[i];
	return sum / (count - 2 * quarter);
}

/* The walkers take turns, so that a machine whose speed drifts favours neither. */
static void compare_walkers(enum occasion occasion, const char *name, size_t rounds)
{
	static walker *const walkers[] = { walk_nothing, walk_tarry, walk_libunwind };
	double(*times)[rounds] = calloc(COUNT_OF(walkers), sizeof *times);

	if (!times)
		abort();
	trial.occasion = occasion;
	for (size_t turn = 0; turn < rounds; turn += PATHS) {
		for (size_t w = 0; w < COUNT_OF(walkers); w++) {
			trial.walk = walkers[w];
			for (size_t i = turn; i < MIN(turn + PATHS, rounds); i++) {
				chain_descend(trial.depth, i % PATHS, bottom);
				times[w][i] = trial.ns;
			}
		}
	}
	double clock = typical_ns(times[0], rounds);
	printf("tarry_%s %.1f %zu\n", name, typical_ns(times[1], rounds) - clock, rounds);
	printf("libunwind_%s %.1f %zu\n", name, typical_ns(times[2], rounds) - clock, rounds);
	free(times);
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
	sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = time_walk, .sa_flags = SA_SIGINFO },
		  NULL);
	compare_walkers(CALL, "call", 20 * rounds);
	compare_walkers(SAMPLE, "sample", rounds);
	compare_walkers(COLD, "cold", rounds);
	return 0;
}
