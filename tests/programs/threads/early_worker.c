/* A worker with no work, which sleeps through each barrier and the serial code after it. */
#include <omp.h>

#include "runtime/work.h"

int main(void)
{
	for (int i = 0; i < 20; i++) {
#pragma omp parallel num_threads(2)
		if (omp_get_thread_num() == 0)
			burn(0.01);
		burn(0.01);
	}
	return 0;
}
