#include "runtime/regions/open_regions.h"

#include <stdio.h>

#include "runtime/core/lasting.h"
#include "runtime/regions/functions.h"
#include "runtime/regions/timing.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"

enum {
	PATHS_PER_SITE = 1000,
	MISUSE_LIMIT = 20,
	ENDED_ELSEWHERE_COUNT = 1024
};

static const void *_Atomic ended_elsewhere[ENDED_ELSEWHERE_COUNT];
static atomic_bool any_ended_elsewhere;

void tell_misuse(struct thread *thread, struct tarry_name *name, const char *what)
{
	static _Atomic unsigned told;
	char sentence[400];
	KEEP_ERRNO;

	if (atomic_exchange(&name->was_misused, true) || told++ >= MISUSE_LIMIT)
		return;
	snprintf(sentence, sizeof sentence, "Region '%.200s' %s.", name->text, what);
	record_note(thread, sentence);
}

static struct open_region *innermost(struct regions *regions)
{
	return regions->open_count ? &regions->open[regions->open_count - 1] : NULL;
}

/* Whether the team or task that it began in is the one that runs. */
static bool is_at_hand(const struct thread *thread, const struct open_region *open)
{
	return open->span_depth == span_depth(thread) && open->root == thread->span->root;
}

/* `complaint` is for a region that should have been ended by itself. */
static void close_innermost(struct thread *thread, const char *complaint)
{
	struct open_region *open = innermost(thread->regions);
	struct context *from = time_owner(thread);

	if (complaint && (open->manner == TARRY_PLAIN || open->manner == TARRY_NUMBERED))
		tell_misuse(thread, open->name, complaint);
	if (open->span_depth <= span_depth(thread) &&
	    thread->spans.stack[open->span_depth].root == open->root)
		thread->spans.stack[open->span_depth].root = open->outer_root;
	if (open->context && thread->regions->shared.root == open->root)
		thread->regions->shared.root = open->outer_root;
	thread->regions->open_count--;
	thread->regions->unopened_count = 0;
	if (open->context && may_time(thread))
		timing_leave(thread, from, open->context, ticks_now());
}

void regions_close_down_to(struct thread *thread, const struct open_region *last,
			   const char *complaint)
{
	while (thread->regions->open + thread->regions->open_count > last)
		close_innermost(thread, complaint);
}

void regions_close_all(struct thread *thread)
{
	regions_close_down_to(thread, thread->regions->open,
			      "was still open as its thread ended, and was closed there");
}

static bool began_inside(const struct open_region *open, const struct context *function)
{
	const struct context *at = open->function;

	while (at->depth > function->depth)
		at = at->caller;
	return at == function;
}

void regions_close_with(struct thread *thread, const struct context *function, bool was_skipped)
{
	struct regions *regions = thread->regions;
	const struct open_region *end = regions->open + regions->open_count, *first = end;

	for (const struct open_region *open = end; open-- > regions->open &&
						   open->root != function->key.root &&
						   began_inside(open, function);)
		if (open->manner == REGION_PARAMETER ||
		    (was_skipped && open->manner != TARRY_PHASE))
			first = open;
	regions_close_down_to(
		thread, first,
		"was not ended, as when an exception or longjmp passes its end, and was "
		"closed with its function");
}

static bool has_ended_elsewhere(const struct open_region *open)
{
	const void *owner = open->owner;

	return open->manner == TARRY_RANGE && owner &&
	       atomic_compare_exchange_strong(
		       &ended_elsewhere[(uintptr_t)owner % ENDED_ELSEWHERE_COUNT], &owner, NULL);
}

struct capture {
	struct unwind_registers registers;
	struct path_root root;
};

static void capture_root(struct thread *thread, const void *argument)
{
	struct capture *capture = (struct capture *)argument;

	path_root_capture(thread, &capture->registers, &capture->root);
}

static __attribute__((noinline)) struct context *new_context(struct thread *thread,
							     struct context_key key,
							     const struct path_name *leaf,
							     enum sum_type type)
{
	struct capture capture = { .root.name = { leaf->text, leaf->role } };
	const struct path_root *root = NULL;
	KEEP_ERRNO;

	if (type == SUM_VISITS) {
		unwind_registers_here(&capture.registers);
		call_on_stack(thread, &capture, capture_root, thread->work_stack_top);
		if (!(root = lasting_root(&capture.root)))
			return NULL;
	}
	struct context *context = context_new(thread->regions, key, MANNER_TIMED);
	if (!context)
		return NULL;
	context->inside = root;
	context_record(thread, context, key.place, type);
	context_publish(thread->regions, context);
	return context;
}

static bool is_open(const struct regions *regions, const struct path_name *leaf)
{
	for (uint32_t i = 0; i < regions->open_count; i++)
		if (&regions->open[i].name->as_region == leaf)
			return true;
	return false;
}

struct context *context_here(struct call call, const struct path_name *leaf, enum sum_type type)
{
	struct regions *regions = call.thread->regions;
	struct context_key key = { NULL, (const char *)leaf + type, PLACE_OF_ANY_CALL,
				   call.thread->span->root };

	if (!regions_catch_up(regions))
		return NULL;
	struct context *by_path = context_signpost(regions, key, MANNER_BY_PATH, NULL);
	if (!by_path || by_path->manner == MANNER_ALIAS)
		return by_path ? by_path->target : NULL;

	key.place = call_path_from(call.thread, call.site, leaf);
	struct context *context = context_find(regions, key);
	if (!context && (context = new_context(call.thread, key, leaf, type)))
		context_note_path(by_path, context, is_open(regions, leaf) ? 1 : PATHS_PER_SITE);
	return context;
}

struct open_region *regions_find_open(struct thread *thread, const struct tarry_name *name,
				      int manner, const void *owner)
{
	struct regions *regions = thread->regions;

	for (struct open_region *open = regions->open + regions->open_count;
	     open-- > regions->open && open->span_depth == span_depth(thread);)
		if (name ? open->name == name : open->manner == manner && open->owner == owner)
			return open;
	return NULL;
}

/* A region deeper than the limit is only counted, with the innermost of its name. */
static void count_unopened(struct thread *thread, struct tarry_name *name)
{
	const struct open_region *same = regions_find_open(thread, name, 0, NULL);

	thread->regions->unopened_count++;
	if (same && same->context)
		++*same->context->sum;
	else
		tell_misuse(thread, name, "began inside 256 others, and was not recorded there");
}

static struct context *open_region(struct call call, struct tarry_name *name, int manner,
				   const void *owner)
{
	struct thread *thread = call.thread;
	struct regions *regions = thread->regions;

	if (regions->open_count == OPEN_REGION_LIMIT) {
		if (manner != REGION_PARAMETER)
			count_unopened(thread, name);
		return NULL;
	}
	struct context *context = name->is_excluded && manner != REGION_PARAMETER
					  ? NULL
					  : context_here(call, &name->as_region, SUM_VISITS);
	struct context *from = time_owner(thread);
	const struct path_root *outer = thread->span->root,
			       *root = context ? context->inside : outer;

	regions->open[regions->open_count++] =
		(struct open_region){ name,	 context, regions->current,   outer,  root,
				      call.site, call.sp, span_depth(thread), manner, owner };
	thread->span->root = root;
	if (context)
		regions->shared.root = root;
	if (context && may_time(thread))
		timing_enter(thread, from, context, ticks_now());
	return context;
}

struct context *region_visit(struct call call, struct tarry_name *name, int manner,
			     const void *owner)
{
	struct context *context = open_region(call, name, manner, owner);

	if (context)
		++*context->sum;
	return context;
}

/* Where a region first ends tells analysis which function holds all of it. */
void region_end(struct call call, const struct open_region *last)
{
	static const struct path_name end = { "", PATH_REGION_END };
	struct regions *regions = call.thread->regions;

	while (regions->open + regions->open_count > last) {
		struct open_region *open = innermost(regions);
		if (open->context && !open->context->has_end &&
		    (open == last || open->manner == REGION_PARAMETER)) {
			open->context->has_end = true;
			call_path_from(call.thread, call.site, &end);
		}
		close_innermost(
			call.thread,
			open == last ? NULL
				     : "was not ended, and was closed with the region around it");
	}
}

void range_end(struct call call, struct open_region *range)
{
	struct regions *regions = call.thread->regions;
	struct open_region *end = regions->open + regions->open_count;

	for (struct open_region *open = end; --open > range;)
		close_innermost(call.thread, NULL);
	region_end(call, range);
	for (struct open_region *open = range + 1; open < end; open++)
		open_region(call, open->name, open->manner, open->owner);
}

struct call call_begin(uintptr_t site, uintptr_t sp)
{
	struct call call = { regions_claim(), site, sp };
	if (!call.thread)
		return call;

	struct regions *regions = call.thread->regions;
	functions_drop_ended(call.thread, sp);
	for (const struct open_region *open; (open = innermost(regions)) &&
					     open->span_depth >= span_depth(call.thread) &&
					     !is_at_hand(call.thread, open);)
		close_innermost(call.thread, "was still open as its OpenMP task or region ended or "
					     "moved, and was closed there");
	for (uint32_t i = regions->open_count; unlikely(any_ended_elsewhere) && i--;)
		if (regions->open[i].span_depth == span_depth(call.thread) &&
		    has_ended_elsewhere(&regions->open[i]))
			range_end(call, &regions->open[i]);
	return call;
}

void range_end_elsewhere(const void *owner)
{
	ended_elsewhere[(uintptr_t)owner % ENDED_ELSEWHERE_COUNT] = owner;
	any_ended_elsewhere = true;
}
