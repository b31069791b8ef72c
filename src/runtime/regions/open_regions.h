/* A thread's stack of named regions, and its repair. All but call_begin() need the thread busy. */
#pragma once

#include "runtime/regions/contexts.h"
#include "runtime/regions/names.h"

enum {
	REGION_PARAMETER = TARRY_RANGE + 1 /* a further manner */
};

/* One call of the API. */
struct call {
	struct thread *thread;
	uintptr_t site, sp;
};

/* Claims the thread, and drops what has ended without a word. `thread` is NULL if it cannot. */
struct call call_begin(uintptr_t site, uintptr_t sp);

/* The context of a region or metric at the present call path. NULL in a pause, or without memory.
 */
struct context *context_here(struct call call, const struct path_name *leaf, enum sum_type type);

/* Opens a region and counts that. Returns its context, or NULL if it is not recorded. */
struct context *region_visit(struct call call, struct tarry_name *name, int manner,
			     const void *owner);

/* The innermost of the present team or task that has this name or, without one, manner and owner.
 */
struct open_region *regions_find_open(struct thread *thread, const struct tarry_name *name,
				      int manner, const void *owner);

/* Ends a region, and with it those inside. */
void region_end(struct call call, const struct open_region *last);

/* Ranges may overlap, so those that began inside this one go on after it. */
void range_end(struct call call, struct open_region *range);

/* As region_end(), but not where they should end. `complaint` may be NULL. */
void regions_close_down_to(struct thread *thread, const struct open_region *last,
			   const char *complaint);

/* Tells the user, once for each name, "Region 'NAME' WHAT." */
void tell_misuse(struct thread *thread, struct tarry_name *name, const char *what);
