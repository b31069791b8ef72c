/* Offloads by OpenACC or by OpenMP, and prints how long its two kernels took by its own clock. */
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PHASE static __attribute__((noinline)) void

enum {
	COUNT = 1000,
	ROUNDS = 4
};

static double values[COUNT];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

PHASE relax(int steps)
{
#ifdef _OPENACC
#pragma acc parallel loop copy(values) /* line: acc */
#else
#pragma omp target teams distribute parallel for map(tofrom : values) /* line: omp */
#endif
	for (int i = 0; i < COUNT; i++)
		for (int step = 0; step < steps; step++) /* line: loop */
			values[i] = values[i] * 0.5 + 1;
}

static __attribute__((noinline)) double timed(int steps)
{
	double start = now();

	for (int round = 0; round < ROUNDS; round++)
		relax(steps);
	return now() - start;
}

PHASE brief(void)
{
	printf("brief %.6f\n", timed(5000));
}

PHASE lengthy(void)
{
	printf("lengthy %.6f\n", timed(20000));
}

PHASE move(void)
{
#ifdef _OPENACC
#pragma acc enter data copyin(values)
#pragma acc update self(values)
#pragma acc exit data delete (values)
#pragma acc parallel if (0)
	relax(1);
#else
#pragma omp target enter data map(to : values)
#pragma omp target update from(values [0:10])
#pragma omp target exit data map(delete : values)
#endif
}

PHASE in_child(void)
{
	relax(1);
	_exit(0);
}

int main(int argc, char **argv __attribute__((unused)))
{
	relax(1);
	brief();
	lengthy();
	move();
	if (argc > 1 && !fork())
		in_child();
	wait(NULL);
	return values[0] != 2;
}
