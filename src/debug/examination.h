/* Looking at a job as often as it takes to tell whether it is in a deadlock. */
#pragma once

#include "debug/job/subject.h"
#include "debug/waits/waits.h"

/* All zero is empty. */
struct examination {
	struct job first, second, third;
	struct waits waits; /* of the one that is to be shown */
};

/*
 * Portraits are not taken at one instant, so what looks like a deadlock gets a second look.
 * `request` is as for subject_take().
 */
struct error *examine(struct examination *it, const struct subject *subject, const char *request,
		      const struct import_options *options);
void examination_release(struct examination *examination);
