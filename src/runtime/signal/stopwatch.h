/*
 * Which instrumented region a thread's time belongs to. Going from one to another writes nothing:
 * the times are summed, and written just before the thread's next record. So they still lie
 * between the right calls and samples.
 */
#pragma once

#include "base/macros.h"

/* A timed region at one call path. */
struct lap {
	uint32_t path;	  /* 0 for the time outside all regions */
	uint64_t ticks;	  /* unwritten, and without the timed regions in it */
	struct lap *next; /* with unwritten ticks */
};

struct stopwatch {
	bool is_unwritten;     /* the thread has changed regions since its latest record */
	uint32_t running_path; /* of the lap that it changed to last */
	uint64_t since;	       /* that change */
	struct lap *laps;      /* with unwritten ticks */
};
