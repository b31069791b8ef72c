/* A subject for single_step: the kinds of frame that compilers and linkers make. */
#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static volatile long sink = 3;

KEEP long leaf(long x)
{
	return x * sink + 1;
}

KEEP long tail_call(long x)
{
	return leaf(x + 1);
}

KEEP long recursive(long n)
{
	return n < 2 ? leaf(n) : recursive(n - 1) ^ (recursive(n - 2) << 1);
}

KEEP long many_saved_registers(long a)
{
	long b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d), f = leaf(e), g = leaf(f);

	return leaf(g) ^ a ^ (b * c) ^ (d * e) ^ (f * g);
}

KEEP long shrink_wrapped(long x)
{
	return x & 1 ? x : many_saved_registers(x) + x;
}

KEEP long huge_frame(long x)
{
	volatile char frame[300000];

	frame[x & 15] = 1;
	return tail_call(x) + frame[x & 15];
}

KEEP long realigned(long n, long a, long b, long c, long d, long e, long f, long g, long on_stack)
{
	_Alignas(256) volatile char aligned[256];
	volatile char *grown = alloca(n);

	grown[0] = aligned[0] = (char)(a + b + c + d + e + f + g);
	return huge_frame(n) + grown[0] + aligned[0] + on_stack;
}

KEEP long variable_length(long n)
{
	volatile char array[n];

	array[0] = 1;
	return realigned(n, sink, sink, sink, sink, sink, sink, sink, sink) + array[0];
}

KEEP long variadic(int count, ...)
{
	va_list arguments;
	long sum = 0;

	va_start(arguments, count);
	while (count--)
		sum += leaf(va_arg(arguments, long));
	va_end(arguments);
	return sum;
}

KEEP long jump_table(long x)
{
	switch (x) {
	case 0:
		return recursive(3) + 1;
	case 1:
		return shrink_wrapped(x) + shrink_wrapped(x + 1);
	case 2:
		return variable_length(sink * 9) + 2;
	case 3:
		return variadic(9, x, x, x, x, x, x, x, x, x) + 3;
	case 4:
		return tail_call(x);
	default:
		return 0;
	}
}

static int compare(const void *a, const void *b)
{
	return (int)(leaf(*(const int *)a) - leaf(*(const int *)b));
}

/* Each first call goes through a PLT and the dynamic loader. */
KEEP long library_calls(void)
{
	int numbers[] = { 3, 1, 2 };
	struct timespec now;
	char text[32];

	qsort(numbers, 3, sizeof *numbers, compare);
	clock_gettime(CLOCK_MONOTONIC, &now);
	return snprintf(text, sizeof text, "%d %g", numbers[0], sin((double)sink));
}

void subject(void)
{
	for (long i = 0; i < 6; i++)
		sink += jump_table(i) & 1;
#ifndef WITHOUT_LIBRARIES
	sink += library_calls();
#endif
}
