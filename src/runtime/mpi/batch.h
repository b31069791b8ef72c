/* A call's requests as they were before it, and room for statuses that the program ignores. */
#pragma once

#include <stdlib.h>

#include "runtime/mpi/status.h"

enum {
	BATCH_INLINE_COUNT = 32
};

struct batch {
	int count;
	mpi_word *handles;
	struct status_space *statuses; /* enough for `count`; MPI packs them more tightly */
	void *allocation;
	mpi_word inline_handles[BATCH_INLINE_COUNT];
	struct status_space inline_statuses[BATCH_INLINE_COUNT];
};

/* Returns false if there is nothing to follow. */
static ALWAYS_INLINE bool batch_open(struct batch *batch, struct call *call, const void *handles)
{
	int count = batch->count = HAS(call, count) ? INTEGER(call, count) : 1;

	batch->allocation = NULL;
	batch->handles = batch->inline_handles;
	batch->statuses = batch->inline_statuses;
	if (unlikely(count <= 0 || !handles))
		return false;
	if (unlikely(count > BATCH_INLINE_COUNT)) {
		batch->allocation =
			malloc(count * (sizeof(mpi_word) + sizeof(struct status_space)));
		if (!batch->allocation) {
			call_lacks_memory(call);
			return false;
		}
		batch->handles = batch->allocation;
		batch->statuses = (struct status_space *)(batch->handles + count);
	}
	for (int i = 0; i < count; i++)
		batch->handles[i] = handle_at(handles, i);
	return true;
}

static ALWAYS_INLINE void batch_release(struct batch *batch)
{
	if (unlikely(batch->allocation))
		free(batch->allocation);
}
