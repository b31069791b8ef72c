/* Several runs of one program as one result. */
#pragma once

#include "model/result.h"

/*
 * Fills `merged`, which is fresh from result_init(). Each value is the mean over the runs that
 * measured its metric. What has no mean, like the timeline, is that of the run of median length.
 * `names` are for messages.
 */
struct error *results_merge(struct result *merged, const struct result *runs, char *const *names,
			    size_t count);
