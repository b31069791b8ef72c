/* Names and lines for the addresses in a job's portraits. */
#pragma once

#include "debug/job/job.h"

/* Gives each thread its frames, and warns of the binaries that cannot be had. */
void name_frames(struct job *job, const char *experiment, const struct import_options *options);

/* The variable at that address of a process, or NULL. The caller frees it. */
char *name_variable(const struct portrait *portrait, uint64_t address);
