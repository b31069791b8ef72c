#include "runtime/regions/named.h"

#include <stdio.h>

#include "runtime/core/lasting.h"
#include "runtime/regions/functions.h"
#include "runtime/regions/names.h"
#include "runtime/regions/timing.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"

enum {
	REGION_PARAMETER = TARRY_RANGE + 1,
	PATHS_PER_SITE = 1000,
	MISUSE_LIMIT = 20,
	ENDED_ELSEWHERE_COUNT = 1024
};

/* One call of the API. */
struct call {
	struct thread *thread;
	uintptr_t site, sp;
};

#define THIS_CALL() \
	call_begin((uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa())

static const void *_Atomic ended_elsewhere[ENDED_ELSEWHERE_COUNT];
static atomic_bool any_ended_elsewhere;

static void tell_misuse(struct thread *thread, struct tarry_name *name, const char *what)
{
	static _Atomic unsigned told;
	char sentence[400];
	KEEP_ERRNO;

	if (atomic_exchange(&name->was_misused, true) || told++ >= MISUSE_LIMIT)
		return;
	snprintf(sentence, sizeof sentence, "Region '%.200s' %s.", name->text, what);
	record_note(thread, sentence);
}

static uint32_t span_depth(const struct thread *thread)
{
	return thread->span - thread->spans.stack;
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
	thread->regions->open_count--;
	thread->regions->unopened_count = 0;
	if (open->context && may_time(thread))
		timing_leave(thread, from, open->context, ticks_now());
}

static void close_down_to(struct thread *thread, const struct open_region *last,
			  const char *complaint)
{
	while (thread->regions->open + thread->regions->open_count > last)
		close_innermost(thread, complaint);
}

void named_close_all(struct thread *thread)
{
	close_down_to(thread, thread->regions->open,
		      "was still open as its thread ended, and was closed there");
}

static bool began_inside(const struct open_region *open, const struct context *function)
{
	const struct context *at = open->function;

	while (at->depth > function->depth)
		at = at->key.outer;
	return at == function;
}

void named_close_with(struct thread *thread, const struct context *function, bool was_skipped)
{
	struct regions *regions = thread->regions;
	const struct open_region *end = regions->open + regions->open_count, *first = end;

	for (const struct open_region *open = end; open-- > regions->open &&
						   open->root != function->key.root &&
						   began_inside(open, function);)
		if (open->manner == REGION_PARAMETER ||
		    (was_skipped && open->manner != TARRY_PHASE))
			first = open;
	close_down_to(thread, first,
		      "was not ended, as when an exception or longjmp passes its end, and was "
		      "closed with its function");
}

static bool has_ended_elsewhere(const struct open_region *open)
{
	const void *owner = open->owner;

	return open->manner == TARRY_RANGE &&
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

/* The context of a region or metric at the present call path. NULL in a pause, or without memory.
 */
static struct context *context_here(struct call call, const struct path_name *leaf,
				    enum sum_type type)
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

static struct open_region *find_open(struct thread *thread, const struct tarry_name *name,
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
	const struct open_region *same = find_open(thread, name, 0, NULL);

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
	if (context && may_time(thread))
		timing_enter(thread, from, context, ticks_now());
	return context;
}

static struct context *visit(struct call call, struct tarry_name *name, int manner,
			     const void *owner)
{
	struct context *context = open_region(call, name, manner, owner);

	if (context)
		++*context->sum;
	return context;
}

/* Where a region first ends tells analysis which function holds all of it. */
static void note_ends(struct call call, const struct open_region *last)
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

/* Ranges may overlap, so those that began inside one go on after it, outside. */
static void end_range(struct call call, struct open_region *range)
{
	struct regions *regions = call.thread->regions;
	struct open_region *end = regions->open + regions->open_count;

	for (struct open_region *open = end; --open > range;)
		close_innermost(call.thread, NULL);
	note_ends(call, range);
	for (struct open_region *open = range + 1; open < end; open++)
		open_region(call, open->name, open->manner, open->owner);
}

/* Claims the thread, and drops what has ended without a word. `thread` is NULL if it cannot. */
static struct call call_begin(uintptr_t site, uintptr_t sp)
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
			end_range(call, &regions->open[i]);
	return call;
}

static void set_parameter(struct call call, struct tarry_name *name, int type, const void *value,
			  size_t size)
{
	struct regions *regions = call.thread->regions;
	struct tarry_name *whole = name_with_value(name, type, value, size);
	const struct open_region *open = regions->open + regions->open_count;

	/* A new value replaces the old one. */
	while (open-- > regions->open && open->manner == REGION_PARAMETER &&
	       open->function == regions->current && open->span_depth == span_depth(call.thread))
		if (open->owner == name)
			close_down_to(call.thread, open, NULL);
	if (!whole)
		return;
	if (regions->current->key.root == call.thread->span->root)
		regions->current->duties |= DUTY_PARAMETERS;
	visit(call, whole, REGION_PARAMETER, name);
}

static void begin_region(struct call call, struct tarry_name *name, int manner)
{
	const struct open_region *same = find_open(call.thread, name, 0, NULL);

	/* No deeper in the stack, so this is no recursion. */
	if (same && same->site == call.site && same->sp <= call.sp &&
	    !call.thread->regions->unopened_count)
		close_down_to(call.thread, same,
			      "began again without having ended, as when an exception or longjmp "
			      "passes its end, and was closed there");

	const struct context *context = visit(call, name, manner, NULL);
	struct tarry_name *instance =
		context && manner == TARRY_NUMBERED ? name_find("instance", 8, NULL) : NULL;
	if (instance)
		set_parameter(call, instance, TARRY_UINT64, context->sum, sizeof *context->sum);
}

static void begin(struct tarry_name *name, int manner)
{
	struct call call = THIS_CALL();
	if (!call.thread)
		return;

	const struct open_region *phase =
		manner == TARRY_PHASE ? find_open(call.thread, NULL, TARRY_PHASE, NULL) : NULL;
	if (phase)
		note_ends(call, phase);
	if (name)
		begin_region(call, name, manner);
	thread_release(call.thread);
}

static void end(struct tarry_name *name)
{
	struct call call = name ? THIS_CALL() : (struct call){ 0 };
	if (!call.thread)
		return;

	const struct open_region *open = find_open(call.thread, name, 0, NULL);
	if (call.thread->regions->unopened_count)
		call.thread->regions->unopened_count--;
	else if (open)
		note_ends(call, open);
	else if (!process.is_forked)
		tell_misuse(call.thread, name,
			    "was ended where it was not open; that end was ignored");
	thread_release(call.thread);
}

static void parameter(struct tarry_name *name, int type, const void *value, size_t size)
{
	struct call call = name ? THIS_CALL() : (struct call){ 0 };
	if (!call.thread)
		return;

	set_parameter(call, name, type, value, size);
	thread_release(call.thread);
}

static void add(struct tarry_name *metric, int type, const void *value)
{
	struct call call = metric ? THIS_CALL() : (struct call){ 0 };
	if (!call.thread)
		return;

	enum sum_type sum_type = type == TARRY_DOUBLE  ? SUM_DOUBLE
				 : type == TARRY_INT64 ? SUM_SIGNED
						       : SUM_UNSIGNED;
	const struct context *context = context_here(call, &metric->as_metric, sum_type);
	if (context && sum_type == SUM_DOUBLE)
		((union sum_bits *)context->sum)->real += *(const double *)value;
	else if (context)
		*context->sum += *(const uint64_t *)value;
	thread_release(call.thread);
}

/* The calling thread's pause is timed exactly, as a lap of its own. */
static void set_recording(int on)
{
	struct call call = THIS_CALL();
	uint32_t before = on ? atomic_fetch_and(&process.code_generation, ~GENERATION_PAUSED)
			     : atomic_fetch_or(&process.code_generation, GENERATION_PAUSED);
	if (!call.thread)
		return;

	if (!on == !(before & GENERATION_PAUSED))
		timing_pause(call.thread, !on);
	thread_release(call.thread);
}

static int is_recording(void)
{
	return !(process.code_generation & GENERATION_PAUSED);
}

const struct tarry_api named_api = { name_find, begin,	       end,	    parameter,
				     add,	set_recording, is_recording };

void named_begin_owned(struct tarry_name *name, const void *owner, uintptr_t site, uintptr_t sp)
{
	struct call call = name ? call_begin(site, sp) : (struct call){ 0 };
	if (!call.thread)
		return;

	visit(call, name, TARRY_RANGE, owner);
	thread_release(call.thread);
}

bool named_end_owned(const void *owner, uintptr_t site, uintptr_t sp)
{
	struct call call = call_begin(site, sp);
	if (!call.thread)
		return true;

	struct open_region *range = find_open(call.thread, NULL, TARRY_RANGE, owner);
	bool is_unopened = call.thread->regions->unopened_count;
	if (is_unopened)
		call.thread->regions->unopened_count--;
	else if (range)
		end_range(call, range);
	thread_release(call.thread);
	return range || is_unopened;
}

void named_end_elsewhere(const void *owner)
{
	ended_elsewhere[(uintptr_t)owner % ENDED_ELSEWHERE_COUNT] = owner;
	any_ended_elsewhere = true;
}
