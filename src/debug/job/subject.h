/* Getting a job's portraits from wherever the operands say. */
#pragma once

#include "debug/job/job.h"
#include "launch/inspect/family.h"

/* All zero is empty. */
struct subject {
	pid_list processes;
	VECTOR(const char *) cores, programs; /* `programs` ends in NULL */
	const char *experiment;
};

void subject_release(struct subject *subject);

/* Tells pids, cores, their programs and an experiment apart. */
struct error *subject_parse(struct subject *subject, char **operands);

/* The process of that id, which may be one of its threads'. */
struct error *subject_parse_pid(const char *text, pid_t *pid);

/* Fills and completes an empty job. `request` is the prefix to ask collectors with. */
struct error *subject_take(struct job *job, const struct subject *subject, const char *request,
			   const struct import_options *options);
