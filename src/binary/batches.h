/* Analysing many pieces of one binary on several threads. */
#pragma once

#include "binary/internals.h"

struct pieces {
	VECTOR(struct piece) all; /* by address */
};

struct batch {
	size_t first, end; /* in `pieces` */
};

/* Calls `work` for runs of neighbouring pieces, starting them in order, with its thread's analyzer.
 */
void batches_work(struct binary *binary, const struct pieces *pieces, unsigned jobs,
		  void (*work)(void *context, struct analyzer *analyzer, struct batch batch),
		  void *context);
