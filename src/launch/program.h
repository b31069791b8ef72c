/* Finding the program, and telling whether a library can be preloaded into it. */
#pragma once

#include "base/error.h"

/*
 * Searches as a shell does; under a launcher, then the current directory too, as mpirun and srun
 * do. On failure errno is ENOENT if there is no such file.
 */
struct error *program_find(const char *name, char **path);

/* For the errno of a search or an exec that failed: the status to exit with, and what to say. */
int program_failure_status(int failure);
struct error *program_failure(const char *name, int failure);

/* Why the loader will not preload into this program, or NULL if it should. */
const char *program_obstacle(const char *path);

/* Whether the collector can sample it from outside, should there be an obstacle. */
bool program_can_be_sampled(const char *path);

/* The sentence that tells the user so. The caller frees it. */
char *program_explain_sampling(const char *name, const char *obstacle);
