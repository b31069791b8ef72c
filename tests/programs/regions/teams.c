/* Instrumented functions and named regions around and inside OpenMP's constructs. */
#include <tarry/regions.h>

#include "regions/timing.h"

KEPT long leaf(long value)
{
	OPAQUE(value);
	return value;
}

KEPT double share(void)
{
	return spin(2e-3);
}

KEPT void job(void)
{
	TARRY_SCOPE("in task");
	leaf(0);
}

KEPT void solve(double *seconds)
{
#pragma omp parallel num_threads(2)
	{
		tarry_begin("inside");
		double own = share();
		tarry_end("inside");
#pragma omp atomic
		*seconds += own;
#pragma omp for
		for (long i = 0; i < 100000; i++)
			leaf(i);
#pragma omp single
		for (int i = 0; i < 50; i++) {
#pragma omp task
			job();
		}
	}
}

int main(void)
{
	double seconds = 0;

	for (int i = 0; i < 5; i++) {
		TARRY_SCOPE("step");
		solve(&seconds);
	}
	printf("inside %.9f\n", seconds);
	return 0;
}
