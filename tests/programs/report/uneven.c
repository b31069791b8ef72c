/*
 * Every rank runs `balanced`, and rank 0 also `extra`; argv[1] gives that in percent of the other.
 * Rank 0 prints the CPU seconds that it spent in `extra`.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	STEPS = 20,
	ROUNDS = 4000000
};

static volatile double sink = 1;

__attribute__((noinline)) static void balanced(void)
{
	for (long i = 0; i < ROUNDS; i++)
		sink = sink * 0.5 + 1;
}

__attribute__((noinline)) static void extra(long rounds)
{
	for (long i = 0; i < rounds; i++) /* the slow loop */
		sink = sink * 0.25 + 1;
}

__attribute__((noinline)) static double step(long extra_rounds)
{
	balanced();
	clock_t start = clock();
	extra(extra_rounds);
	double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
	MPI_Barrier(MPI_COMM_WORLD);
	return seconds;
}

int main(int argc, char **argv)
{
	long percent = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
	double seconds = 0;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < STEPS; i++)
		seconds += step(rank ? 0 : ROUNDS / 100 * percent);
	if (!rank)
		printf("%f\n", seconds);
	return MPI_Finalize();
}
