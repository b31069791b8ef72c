/* A library with a region as its function's last call, which compilers make a jump. */
#include <omp.h>

#include "runtime/work.h"

static int members;

static void enrol(void)
{
	burn(0.03);
#pragma omp critical
	members |= 1 << omp_get_thread_num();
#pragma omp barrier
}

__attribute__((noinline)) static void open_region(void)
{
#pragma omp parallel num_threads(2) /* line of the region */
	enrol();
}

/* 3, if the region and the questions inside it went to the same runtime. */
int count_members(void)
{
	members = 0;
	open_region();
	return members;
}

/* The loader's lock is held here, so no worker may ask for it. */
__attribute__((constructor)) static void count_while_loading(void)
{
	EXPECT(count_members() == 3);
}
