/* What a report says first if the run failed or was killed. */
#pragma once

#include "report/view.h"

/* A sentence or two, or NULL if the run ended well. */
const char *ending_words(struct report *report);

/* The stack of the thread that failed first, and where the others were. */
void ending_add_stacks(struct report *report);
