/* What the files of the counting library share. */
#pragma once

#include "host/plan.h"

#pragma GCC visibility push(default)
#include <pshwpc.h>
#include <tarry/counters.h>
#pragma GCC visibility pop

#define EXPORTED __attribute__((visibility("default")))

/* Keeps the message for tarry_counters_error(), and frees `err`. Returns 0 if that is NULL, or -1.
 */
int library_outcome(struct error *err);

/* Opens the counters of a completed plan for the calling thread. */
struct error *counter_set_open(struct tarry_counters **out, const counter_list *counters);
