/* Works for a tenth of a CPU second in one loop. With an argument, it then crashes. */
#include <signal.h>
#include <time.h>

static volatile double sink;

__attribute__((noinline)) static void simmer(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = sink * 0.5 + 1;
}

int main(int argc, char **argv)
{
	(void)argv;
	while (clock() < CLOCKS_PER_SEC / 10)
		simmer();
	return argc > 1 ? raise(SIGSEGV) : 0;
}
