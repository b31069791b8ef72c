/* The judge that `tarry run --hang-after` calls when a job may hang. */
#pragma once

#include "debug/stacks.h"

/*
 * Explains a deadlock, or a standstill of `limit_ns`, on standard error and in the experiment,
 * unless that has been done. Sets `*status` to 0, EXIT_DEADLOCK or EXIT_STANDSTILL.
 */
struct error *judge_job(const struct subject *subject, const struct stacks_options *options,
			uint64_t limit_ns, int *status);
