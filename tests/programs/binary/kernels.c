/* "K.D" marks the loop at depth D around the place where kernel K spends its time. */
#include <stdlib.h>

#define KERNEL static __attribute__((noinline)) void
#define N 4096

double a[N], b[N], c[N], grid[8][N], total;
int keys[N], counts[N], flag;
unsigned char text[N];
struct link {
	struct link *next;
	int value;
} links[N];

KERNEL triad(int n)
{
	for (int i = 0; i < n; i++) // 1.1
		a[i] = b[i] + 3 * c[i];
}

KERNEL stencil(int n, int rows)
{
	for (int row = 1; row < rows; row++) {	  // 2.1
		for (int i = 1; i < n - 1; i++) { // 2.2
			double around = grid[row - 1][i] + grid[row + 1][i];
			grid[row][i] = 0.25 * around + b[i - 1] + b[i + 1];
		}
	}
}

static inline double dot(const double *x, const double *y, int n)
{
	double sum = 0;

	for (int i = 0; i < n; i++) // 3.2
		sum += x[i] * y[i];
	return sum;
}

KERNEL project(int n, int rows)
{
	for (int row = 0; row < rows; row++) // 3.1
		a[row] = dot(grid[row], b, n);
}

KERNEL chase(void)
{
	const struct link *link = links;
	int sum = 0;

	while (link) { // 4.1
		sum += link->value;
		link = link->next;
	}
	total = sum;
}

KERNEL search(int n)
{
	int i;

	for (i = 0; i < n; i++) { // 5.1
		if (keys[i] == 3)
			continue;
		if (keys[i] < 0)
			break;
		if (keys[i] > N)
			abort();
		counts[keys[i]]++;
	}
	total = i;
}

KERNEL interpret(int n)
{
	unsigned value = 1;

	for (int i = 0; i < n; i++) { // 6.1
		switch (text[i]) {
		case 0:
			value += 3;
			break;
		case 1:
			value *= 5;
			break;
		case 2:
			value ^= i;
			/* fall through */
		case 3:
			value >>= 1;
			break;
		case 4:
			counts[1] = value;
			break;
		case 5:
			value -= keys[i];
			break;
		}
	}
	total = value;
}

KERNEL unswitched(int n, int rows)
{
	for (int row = 0; row < rows; row++) { // 7.1
		for (int i = 0; i < n; i++) {  // 7.2
			if (flag)
				grid[row][i] = a[i] * 2;
			else
				grid[row][i] = b[i] + 1;
		}
	}
}

KERNEL three_deep(int n, int rows)
{
	for (int i = 0; i < rows; i++) { // 8.1
		c[i] = 0;
		for (int j = 0; j <= i; j++) { // 8.2
			double sum = 0;
			for (int k = 0; k < n; k++) // 8.3
				sum += grid[i][k] * grid[j][k];
			c[i] += sum;
		}
	}
}

KERNEL second_of_two(int n, int rows)
{
	for (int i = 0; i < rows; i++)
		counts[i] += keys[i];
	for (int i = 0; i < n; i++) // 9.1
		total = total / 3 + b[i];
}

__attribute__((noinline)) void overlapping(double *to, const double *from, int n)
{
	for (int i = 0; i < n; i++) // 10.1
		to[i] = from[i] * 0.5 + 1;
}

KERNEL integers(int n)
{
	int largest = 0, sum = 0;

	for (int i = 0; i < n; i++) { // 11.1
		sum += keys[i] * counts[i];
		if (keys[i] > largest)
			largest = keys[i];
	}
	total = largest + sum;
}

KERNEL counting_down(int n)
{
	unsigned hash = 0;

	while (n-- > 0) // 12.1
		hash = hash * 31 + text[n];
	total = hash;
}

KERNEL converge(int n)
{
	double error = n * 1e-3;

	while (error > 0.01) {		      // 13.1
		for (int i = 0; i < n; i++) { // 13.2
			double next = 0.5 * (a[i] + b[i]);
			a[i] = next;
		}
		error /= 2;
	}
}

KERNEL endless(int n)
{
	unsigned hash = 0;

	for (;;) { // 14.1
		hash = hash * 31 + text[n];
		if (!n--)
			break;
		counts[n] = hash;
	}
}

KERNEL tested_last(int n)
{
	do { // 15.1
		total = total / 3 + b[n];
		counts[n]++;
	} while (--n);
}

void run_kernel(int number, int n)
{
	int rows = n / 600;

	for (int i = 0; !links->next && i < N; i++) {
		keys[N - 1 - i] = text[N - 1 - i] = i % 7;
		b[i] = 1;
		links[N - 1 - i].next = i ? &links[N - i] : NULL;
		flag = n < 0;
	}
	switch (number) {
	case 1:
		return triad(n);
	case 2:
		return stencil(n, rows);
	case 3:
		return project(n, rows);
	case 4:
		return chase();
	case 5:
		return search(n);
	case 6:
		return interpret(n);
	case 7:
		return unswitched(n, rows);
	case 8:
		return three_deep(n, rows);
	case 9:
		return second_of_two(n, rows);
	case 10:
		return overlapping(a + rows - 5, a, n);
	case 11:
		return integers(n);
	case 12:
		return counting_down(n);
	case 13:
		return converge(n);
	case 14:
		return endless(n);
	case 15:
		return tested_last(n);
	}
}
