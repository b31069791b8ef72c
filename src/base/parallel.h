/* Independent pieces of work, spread over threads. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/macros.h"

/* `jobs`, or if that is 0 the number of cores that this process may use. */
unsigned parallel_jobs(unsigned jobs);

/*
 * Calls `work` for each index below `count`, starting them in order, and returns when all are done.
 * `worker` is below parallel_jobs(jobs), and no two calls have the same one at the same time.
 */
void parallel_for(size_t count, unsigned jobs,
		  void (*work)(void *context, size_t index, unsigned worker), void *context);

/* One piece of work that goes on beside the caller's. All zero is none. */
struct background {
	pthread_t thread;
	bool is_running;
};

/* Waits for the previous piece first. If `jobs` allows no second thread, it does the work itself.
 */
void background_start(struct background *background, unsigned jobs, void *(*work)(void *context),
		      void *context);
void background_finish(struct background *background);
