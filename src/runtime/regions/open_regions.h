/* A thread's stack of named regions, and its repair. What takes a thread needs it busy. */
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

/* The context of a region or metric at this call path. NULL in a pause, or without memory. */
struct context *context_here(struct call call, const struct path_name *leaf, enum sum_type type);

/* Opens a region and counts that. Returns its context, or NULL if it is not recorded. */
struct context *region_visit(struct call call, struct tarry_name *name, int manner,
			     const void *owner);

/*
 * The innermost open region of the present team or task that has this name. Without a name, the
 * innermost that has this manner and owner.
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

/* Ends a function's parameters or, if it `was_skipped` by a jump, all that it began. */
void regions_close_with(struct thread *thread, const struct context *function, bool was_skipped);
void regions_close_all(struct thread *thread);

/* Has whichever thread began the range end it, when that next begins or ends a region. */
void range_end_elsewhere(const void *owner);

/* Tells the user, once for each name, "Region 'NAME' WHAT." */
void tell_misuse(struct thread *thread, struct tarry_name *name, const char *what);
