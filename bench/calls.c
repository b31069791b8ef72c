/* calls ROUNDS: what a call of a function that does nothing takes, over several call paths. */
#include "bench.h"

#define KEPT __attribute__((noinline))
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

enum {
	CALLS_PER_ROUND = 9,
	BATCHES = 9
};

long (*volatile never_called)(long value);

KEPT long leaf(long value)
{
#ifdef NO_LEAVES
	if (unlikely(value < 0))
		value = never_called(value);
#endif
	OPAQUE(value);
	return value + 1;
}

#define CALLER(name, calls)        \
	KEPT long name(long value) \
	{                          \
		value = calls;     \
		OPAQUE(value);     \
		return value;      \
	}
CALLER(once, leaf(value))
CALLER(twice, leaf(leaf(value)))
CALLER(thrice, leaf(leaf(leaf(value))))

int main(int argc, char **argv)
{
	long rounds = number_argument(argc, argv, 1) / BATCHES, value = 0;
	double ns[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		for (long i = 0; i < rounds; i++)
			value = thrice(twice(once(value)));
		ns[batch] = (double)(clock_ns(CLOCK_MONOTONIC) - start) / (double)rounds;
	}
	print_result("ns", median(ns, BATCHES) / CALLS_PER_ROUND);
	print_result("calls", (double)(rounds * BATCHES * CALLS_PER_ROUND));
	return 0;
}
