/* Work of a known length, on the device and on the host. */
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ctime>

#define SEPARATE __attribute__((noinline, noclone))
#define CHECK(call)                                                             \
	do {                                                                    \
		if (int failure = (call)) {                                     \
			fprintf(stderr, "%s failed with %d\n", #call, failure); \
			exit(1);                                                \
		}                                                               \
	} while (0)

static __device__ void spin_on_device(long microseconds)
{
	long start, now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	while (now - start < microseconds * 1000);
}

static inline double seconds_now()
{
	timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}
