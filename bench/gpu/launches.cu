/* Prints the nanoseconds that a launch of an empty kernel takes the host, 20 frames deep. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

enum {
	BATCHES = 1000,
	BATCH_LAUNCHES = 500, /* fewer than fill the device's queue */
	DEPTH = 20
};

__global__ void nothing()
{
}

__attribute__((noinline)) static void launch_batch(int depth)
{
	if (depth)
		launch_batch(depth - 1);
	else
		for (int i = 0; i < BATCH_LAUNCHES; i++)
			nothing<<<1, 1>>>();
	asm volatile("");
}

int main()
{
	using clock = std::chrono::steady_clock;
	std::vector<double> times;

	for (int batch = 0; batch < BATCHES; batch++) {
		clock::time_point start = clock::now();
		launch_batch(DEPTH);
		times.push_back(
			std::chrono::duration<double, std::nano>(clock::now() - start).count());
		if (cudaDeviceSynchronize() != cudaSuccess)
			return 1;
	}
	std::sort(times.begin(), times.end());
	printf("launches %d\n", BATCHES * BATCH_LAUNCHES);
	printf("launch_ns %.0f\n", times[BATCHES / 2] / BATCH_LAUNCHES);
}
