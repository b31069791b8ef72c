/* Saying why a job does not go on. */
#pragma once

#include "debug/waits/waits.h"

/* Who is stuck, and the cycles, missing partners and mismatches that are the cause. */
void explain_deadlock(struct document *document, const struct waits *waits);

/* For a job without a deadlock that has made no progress for that long: who is not waiting. */
void explain_standstill(struct document *document, const struct waits *waits, uint64_t still_ns);

/* What the threads wait for, in at most `limit` sentences; nothing if none is known to wait. */
void explain_waits(struct document *document, const struct waits *waits, size_t limit);
