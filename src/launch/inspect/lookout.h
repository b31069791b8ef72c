/*
 * A collector's part in `tarry stacks` and --hang-after. It answers requests with portraits of its
 * processes. If they have stood still for too long, it has the analysis program judge the job.
 */
#pragma once

#include "launch/collector/collector.h"
#include "launch/inspect/progress.h"
#include "launch/launch.h"

/* Set the first five fields and zero the rest. Times are on CLOCK_MONOTONIC. */
struct lookout {
	const struct launch_options *options;
	const struct place *place;
	const char *experiment;
	struct collector *collector;
	pid_t program;

	struct progress progress;
	uint64_t next_request_ns, next_look_ns;
	uint64_t judged_ns; /* when a judge last had the processes portrayed */
	pid_t judge;
	uint64_t kill_ns; /* once the program was told to end: when to insist */
};

/* Call it several times a second, while the program has not been waited for. */
void lookout_serve(struct lookout *lookout);
void lookout_release(struct lookout *lookout);
