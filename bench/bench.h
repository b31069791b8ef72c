/* Shared by the benchmarks' programs. Each prints its results as lines of "NAME VALUE". */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/macros.h"

/* The command line's whole number at `index`, which must be there. */
static inline long number_argument(int argc, char **argv, int index)
{
	long number = index < argc ? strtol(argv[index], NULL, 10) : 0;

	if (number <= 0) {
		fprintf(stderr, "%s: argument %d must be a positive number\n", argv[0], index);
		exit(2);
	}
	return number;
}

static inline void print_result(const char *name, double value)
{
	printf("%s %.9g\n", name, value);
}

static inline int ascending(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts `values`. */
static inline double median(double *values, size_t count)
{
	qsort(values, count, sizeof *values, ascending);
	return values[count / 2];
}
