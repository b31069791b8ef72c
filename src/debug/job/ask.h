/* The asker's side of launch/inspect/requests.h. */
#pragma once

#include "debug/job/job.h"

/* Adds the portraits of a job that runs under `tarry run`. `prefix` is that of the request. */
struct error *ask_collectors(struct job *job, const char *experiment, const char *prefix);
