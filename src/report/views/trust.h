/* What every report says about the run, and about how far its figures can be trusted. */
#pragma once

#include "report/view.h"

/* How the run failed, if it did, then its command and size. */
void trust_open(struct report *report);

/* Samples, losses, errors, overhead and warnings. */
void trust_close(struct report *report);
