/* Two instances of one loop, each busy for 0.1 s. */
#include <ctime>

template <typename T> __attribute__((noinline)) void halve()
{
	static volatile T sink;

	for (int i = 0; i < 1000000; i++)
		sink = sink / 2 + 1;
}

int main()
{
	while (clock() < CLOCKS_PER_SEC / 10)
		halve<float>();
	while (clock() < CLOCKS_PER_SEC / 5)
		halve<double>();
}
