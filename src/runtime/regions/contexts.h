/*
 * A thread's instrumented functions, named regions and metrics: one context for each call path.
 *
 * A context is open at most once at a time, so the contexts are also the stack of open functions.
 * Their sums lie in blocks that the collector reads, and so are whole however the thread ends.
 */
#pragma once

#include <tarry/runtime.h>

#include "runtime/core/calls.h"
#include "runtime/regions/symbols.h"

enum {
	BUCKET_BITS = 14,
	MISSED_FUNCTION_LIMIT = 64,
	SHORTCUT_COUNT = 2048,
	OPEN_REGION_LIMIT = 256,
	PLACE_OF_ANY_CALL = INT32_MAX
};

enum manner {
	MANNER_COUNTED,
	MANNER_TIMED,
	/* The rest are signposts, which are never open. */
	MANNER_ALIAS,	/* stands for `target` */
	MANNER_BY_PATH, /* look again, with the stack's path as the key's place */
};

struct context_key {
	struct context *outer; /* the function whose path a function continues, or NULL */
	const void *subject;
	uintptr_t place; /* a return address, or a path */
	const struct path_root *root;
};

/* What leaving a function takes, besides going back to the one around it. */
enum duty {
	DUTY_TIMED = 1,
	DUTY_PARAMETERS = 2,
	DUTY_UNENTERED = 4 /* times the number of open functions in it that have no context */
};

struct context {
	/* Of the open visit of a function, laid out as in struct tarry_visit. */
	struct context *caller; /* differs from the key's `outer` where a team or task begins */
	uintptr_t return_address, sp;
	uint64_t *sum; /* of its visits, or of a metric */
	uint32_t duties;

	uint8_t manner; /* enum manner */
	bool has_end;	/* a path to where it ends is recorded */
	uint16_t depth;
	struct context_key key;
	struct context *next; /* in its bucket */

	/* Of the open visit, if it is timed. */
	struct context *outer_timed;
	uint64_t enter_ticks;
	uint32_t span_depth;

	struct lap lap;
	uint64_t recent_ticks; /* of the visits since it was last judged */
	uint64_t timed_visits;
	uint32_t exit_path, exit_leads_to; /* for traces: the latest that was defined */
	uint32_t code_path;
	union {
		struct context *target;
		uint32_t path_count;		/* by path */
		const struct path_root *inside; /* of a named region */
	};
};

#define LIES_AT(own, shared) (offsetof(struct context, own) == offsetof(struct tarry_visit, shared))
_Static_assert(LIES_AT(caller, caller) && LIES_AT(return_address, return_address) &&
		       LIES_AT(sp, sp) && LIES_AT(sum, count) && LIES_AT(duties, duties),
	       "instrumented code takes a context for a visit");

struct open_region {
	struct tarry_name *name;
	struct context *context; /* NULL if it began during a pause */
	struct context *function;
	const struct path_root *outer_root, *root;
	uintptr_t site, sp;
	uint32_t span_depth;
	uint8_t manner;	   /* enum tarry_manner, or REGION_PARAMETER */
	const void *owner; /* a parameter's name, or a range's domain or id */
};

/* One call of a hook. */
struct arrival {
	const void *function; /* its struct tarry_function, or else its address */
	uintptr_t return_address, sp;
	uintptr_t site; /* that the hook returns to */
	bool is_described;
};

struct regions {
	union {
		struct tarry_thread shared; /* with instrumented code */
		struct context *current;    /* the innermost open function, or `outside` */
	};
	struct context *timed; /* the innermost of those that are being timed */
	uint32_t generation;   /* of the code, that the buckets are for */
	bool traces, throttles;
	const uint8_t *traced_end; /* the writer's place after the latest traced step */
	uint64_t timed_visits;
	uint32_t open_count, unopened_count; /* named regions: within the limit, and beyond */
	uint32_t context_count;
	uint64_t unwanted_sum;
	struct context outside, pause;
	bool is_pausing; /* this thread has paused the process */

	struct slab *slab;
	struct symbol_file symbol_file;

	bool has_missed;
	struct missed_function {
		struct arrival arrival;
		_Atomic uint64_t visits;
	} missed[MISSED_FUNCTION_LIMIT];

	struct open_region open[OPEN_REGION_LIMIT];
	/* Counted functions, by where they were last called. */
	struct context *shortcuts[SHORTCUT_COUNT];
	struct context *buckets[1 << BUCKET_BITS];
};

static ALWAYS_INLINE uint32_t span_depth(const struct thread *thread)
{
	return thread->span - thread->spans.stack;
}

/* Gives a busy thread its regions. Returns false if it cannot have them. */
bool regions_start(struct thread *thread);

/* Forgets the contexts if addresses may have changed their meaning. Returns false in a pause. */
bool regions_catch_up(struct regions *regions);

/* Claims the calling thread, even inside a recorded call. NULL if it has no regions. */
static ALWAYS_INLINE struct thread *regions_claim(void)
{
	struct thread *thread = thread_claim_anywhere();

	if (likely(!thread || thread->regions || regions_start(thread)))
		return thread;
	thread_release(thread);
	return NULL;
}

static ALWAYS_INLINE struct context **context_bucket(struct regions *regions,
						     struct context_key key)
{
	uint64_t mixed = ((uintptr_t)key.subject + key.place * 8 + (uintptr_t)key.root * 4) ^
			 (uintptr_t)key.outer;

	return &regions->buckets[mixed * 0x9e3779b97f4a7c15u >> (64 - BUCKET_BITS)];
}

static ALWAYS_INLINE struct context *context_find(struct regions *regions, struct context_key key)
{
	struct context *context = *context_bucket(regions, key);

	while (likely(context) &&
	       unlikely(context->key.outer != key.outer || context->key.place != key.place ||
			context->key.subject != key.subject || context->key.root != key.root))
		context = context->next;
	return context;
}

/* What an alias stands for, or else the context itself. */
static ALWAYS_INLINE struct context *context_meant(struct context *context)
{
	return context->manner == MANNER_ALIAS ? context->target : context;
}

/* A context that is not yet to be found, and whose sum nobody reads. NULL without memory. */
struct context *context_new(struct regions *regions, struct context_key key, enum manner manner);
void context_publish(struct regions *regions, struct context *context);

/* The context of that key, which if it is new is MANNER_ALIAS or MANNER_BY_PATH. May be NULL. */
struct context *context_signpost(struct regions *regions, struct context_key key,
				 enum manner manner, struct context *target);

/* Gives the newest context a path, and a sum of that type that is recorded. */
void context_record(struct thread *thread, struct context *context, uint32_t path,
		    enum sum_type type);

/*
 * Call it for each further path that a context MANNER_BY_PATH is found at. After `limit` of them
 * the latest stands for all, since recursion can make more paths than could ever be kept.
 */
void context_note_path(struct context *by_path, struct context *found, uint32_t limit);

/* Defines a path below `parent`; its meaning and that of the two details are in records.h. */
uint32_t path_define(struct thread *thread, uint32_t parent, enum path_role role, uint32_t first,
		     uint32_t second);
