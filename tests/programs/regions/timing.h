/* Work of a known length, which is no function of its own and tells how long it really took. */
#pragma once

#include <stdio.h>
#include <time.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

UNSEEN double seconds_on(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Returns the wall time that this much CPU time took. */
UNSEEN double spin(double seconds)
{
	double start = seconds_on(CLOCK_MONOTONIC);

	for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	     seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 2000; i++)
			OPAQUE(i);
	return seconds_on(CLOCK_MONOTONIC) - start;
}
