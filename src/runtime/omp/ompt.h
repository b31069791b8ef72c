/*
 * tarry as a tool of the OpenMP tools interface. OMPT says that a construct begins, but not which,
 * and after a tail call nothing else does. So hooks on the entry points announce that first.
 */
#pragma once

#include "runtime/omp/constructs.h"
#include "runtime/omp/runtimes.h"

struct announcement {
	struct construct construct;
	uintptr_t stack_end; /* not 0 if the program itself will run the body, in this frame */
	bool is_region;
};

#pragma GCC visibility push(hidden)
extern __thread struct announcement announced __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

/* Tells the user, once, if the runtime that is about to open a region will not tell us. */
void ompt_check(struct omp_runtime *runtime);

static ALWAYS_INLINE void announce_region(struct omp_runtime *runtime, struct announcement region)
{
	if (unlikely(!atomic_load_explicit(&runtime->was_checked, memory_order_relaxed)))
		ompt_check(runtime);
	announced = region;
	announced.is_region = true;
}
