/* Spends a fifth of a CPU second in keep_busy. */
#include <time.h>

static __attribute__((noinline)) void keep_busy(void)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		for (volatile int i = 0; i < 100000; i++)
			;
}

int main(void)
{
	keep_busy();
	return 0;
}
