/* Control flow that hides loops or fakes them. Each comment gives the nest that the source has. */
#include <stdio.h>
#include <stdlib.h>

volatile int sink;

__attribute__((noinline)) void work(int value)
{
	sink = value;
}

static __attribute__((noinline)) void give_up(int status)
{
	puts("giving up");
	exit(status);
}

/* One loop, which only a jump table closes. */
void dispatch(const unsigned char *program)
{
	for (int at = 0;; at++)
		switch (program[at]) {
		case 0:
			return;
		case 1:
			work(at);
			break;
		case 2:
			sink += 2;
			break;
		case 3:
			sink *= 3;
			break;
		case 4:
			sink ^= at;
			break;
		case 5:
			sink--;
			break;
		case 6:
			sink /= 7;
			break;
		case 7:
			sink |= 9;
			break;
		}
}

#define CHOOSE(selector)    \
	switch (selector) { \
	case 0:             \
		work(sink); \
		break;      \
	case 1:             \
		sink += 2;  \
		break;      \
	case 2:             \
		sink *= 3;  \
		break;      \
	case 3:             \
		sink ^= 5;  \
		break;      \
	case 4:             \
		sink--;     \
		break;      \
	case 5:             \
		sink /= 7;  \
		break;      \
	case 6:             \
		sink |= 9;  \
		break;      \
	}

/* None. If the second jump were taken to reach the first one's cases, there would be one. */
void two_tables(int first, int second)
{
	CHOOSE(first)
	CHOOSE(second)
	sink = 0;
}

/* One loop, of computed jumps. */
void threaded(const unsigned char *program)
{
	static void *const labels[] = { &&stop, &&add, &&call };

next:
	goto *labels[*program++];
add:
	sink++;
	goto next;
call:
	work(1);
	goto next;
stop:
	sink = 0;
}

/* None: the calls that end the program are followed by blocks that jump back. */
void checks(int a, int b, int c)
{
	if (__builtin_expect(a == 1, 0))
		work(1);
	if (__builtin_expect(b == 2, 0))
		give_up(2);
	if (__builtin_expect(a == 3, 0))
		work(3);
	if (__builtin_expect(c == 4, 0))
		abort();
	if (__builtin_expect(b == 5, 0))
		work(5);
	sink = 0;
}

/* None: the jump to an earlier function is a call. */
void tail_call(int value)
{
	work(value + 1);
}

/* One loop, with two entries. */
void irreducible(int start_in_middle)
{
	if (start_in_middle)
		goto middle;
top:
	work(1);
middle:
	work(2);
	if (sink)
		goto top;
}

__attribute__((cold, noinline)) void rarely(int value)
{
	sink = value;
}

/* One loop, part of which GCC moves far away. */
void with_cold_part(int n)
{
	for (int i = 0; i < n; i++) {
		if (sink < 0) {
			rarely(i);
			puts("rare");
		}
		work(i);
	}
}

/* A loop, then a loop in a loop. */
void nests(int n)
{
	for (int i = 0; i < n; i++)
		work(i);
	for (int i = 0; i < n; i++) {
		for (int j = 0; j < sink; j++)
			work(j);
		work(i);
	}
}

void scale(double *restrict to, const double *restrict from, int n)
{
	for (int i = 0; i < n; i++)
		to[i] += 3 * from[i];
}

/* GCC knows that an odd step does not end at 1, and goes round without the test. */
long collatz(long n)
{
	long steps = 0;

	while (n != 1) {
		n = n & 1 ? 3 * n + 1 : n / 2;
		steps++;
	}
	return steps;
}

#define each_below(i, n) for (int i = 0; i < (n); i++) /* NOLINT(bugprone-macro-parentheses) */

void loop_from_macro(volatile int *sum, int n)
{
	for (int i = 0; i < n; i++)
		each_below(j, i) *sum += j;
}

typedef double pair __attribute__((vector_size(16)));

/* One packed addition in scalar code, as where a compiler pairs x with y. */
double mostly_scalar(pair *restrict sums, const pair *restrict steps, double x, int n)
{
	for (int i = 0; i < n; i++) {
		sums[i] += steps[i];
		x = (x + 1) / (x - 2);
	}
	return x;
}

/* Not vectorised, though it clears, copies and masks whole registers. */
double recurrence(const int *values, int n)
{
	double x = 0;

	for (int i = 0; i < n; i++)
		x = __builtin_fabs(x / 3 - values[i]);
	return x;
}

int main(int argc, char **argv __attribute__((unused)))
{
	nests(argc);
	return 0;
}
