/* tasks DEPTH: recursive tasks that run in each other's waits. Prints how many leaves there are. */
#include <stdlib.h>

#include "regions/timing.h"

KEPT long leaf(long value)
{
	OPAQUE(value);
	return value;
}

KEPT long split(long depth)
{
	long left, right;

	if (depth < 2)
		return leaf(1);
#pragma omp task shared(left)
	left = split(depth - 1);
#pragma omp task shared(right)
	right = split(depth - 2);
#pragma omp taskwait
	return left + right;
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(2)
#pragma omp single
	printf("%ld\n", split(strtol(argv[argc - 1], NULL, 10)));
	return 0;
}
