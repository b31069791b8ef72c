/* When instrumented functions are throttled, and what they cost. Estimates share these. */
#pragma once

enum {
	VISITS_PER_JUDGEMENT = 64,
	TINY_TICKS = 1500,	   /* about ten microseconds */
	FREE_TIMED_VISITS = 100000 /* they cost a thread 3 ms, so a small run is timed throughout */
};

#define TIMED_VISIT_SECONDS 24e-9
#define COUNTED_VISIT_SECONDS 2.5e-9
