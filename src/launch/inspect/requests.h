/*
 * Asking the collectors of a running job, through the experiment directory, which they all reach.
 *
 * A request is a directory in EXPERIMENT_REQUESTS, where only the job's user may go. Each collector
 * answers with a file of portraits that is named after its rank, and the asker then removes all.
 */
#pragma once

#include "base/error.h"

/* The prefixes of requests. */
#define REQUEST_OF_USER "stacks-"
#define REQUEST_OF_JUDGE "hang-"

/* Marks, which are empty directories there. */
#define MARK_JUDGING "judging" /* a collector is having the job looked at */
#define MARK_END "end"	       /* all are to end their programs */

/* How `tarry stacks --hang-after` exits if it has said something. */
enum {
	EXIT_DEADLOCK = 3,
	EXIT_STANDSTILL = 4
};

/* How often a collector looks: all together spare the file system. */
uint64_t requests_period_ns(uint32_t collector_count);

/* A descriptor of EXPERIMENT_REQUESTS, or -1 unless it exists and is private to this user. */
int requests_open(const char *experiment);

/* Makes a request or a mark. It fails with EEXIST in errno if that is there. */
struct error *requests_add(const char *experiment, const char *name);

/* Removes it with all answers, and EXPERIMENT_REQUESTS too if that is then empty. */
void requests_remove(const char *experiment, const char *name);
