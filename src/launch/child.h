/* The program as a child process, with `tarry run` standing in for it towards the outside. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "format/hub.h"

/*
 * Starts the program and from then on passes signals to it. Any signal also rings the doorbell.
 * Returns 0, or the errno of the exec that failed.
 */
int child_start(const char *path, char **arguments, char **environment, struct hub *hub);

pid_t child_pid(void);

/* Returns true, with its wait status, once the program has ended. */
bool child_has_ended(int *wait_status);

/* Once it has ended: what it used, with the children that it waited for. */
const struct rusage *child_usage(void);

struct child_cpu {
	uint64_t all_ns, descendants_ns; /* the second to a hundredth of a second */
};

/* The CPU time in that. */
struct child_cpu child_cpu(void);

/* Whether somebody asked the job to end, so that nothing more should be started. */
bool child_was_told_to_end(void);

/* Returns the program's exit status, or dies of its signal. */
int child_imitate_ending(int wait_status);
