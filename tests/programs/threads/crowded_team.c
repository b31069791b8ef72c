/* More threads than cores, in regions of about a time slice. Prints the CPU time of their work. */
#include "runtime/work.h"

/* It reads no clock, as that would invite the scheduler. */
FRAME static void work(void)
{
	volatile double x = 1;

	for (int i = 0; i < 500000; i++)
		x = x / 3 + 1;
}

int main(void)
{
	double start = seconds(CLOCK_PROCESS_CPUTIME_ID);

	for (int i = 0; i < 60; i++) {
#pragma omp parallel num_threads(4)
		work();
	}
	printf("%f\n", seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
	return 0;
}
