/* Instrumented functions between many barriers and locks. */
#include "regions/timing.h"

KEPT void work(void)
{
	spin(1e-6);
}

int main(void)
{
#pragma omp parallel num_threads(2)
	for (int i = 0; i < 3000; i++) {
		work();
#pragma omp critical
		work();
		if (i % 10 == 0) {
#pragma omp barrier
		}
	}
	return 0;
}
