#include "runtime/regions/named.h"

#include "runtime/regions/open_regions.h"
#include "runtime/regions/timing.h"

#define THIS_CALL() \
	call_begin((uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa())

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
			regions_close_down_to(call.thread, open, NULL);
	if (!whole)
		return;
	if (regions->current->key.root == call.thread->span->root)
		regions->current->duties |= DUTY_PARAMETERS;
	region_visit(call, whole, REGION_PARAMETER, name);
}

static void begin_region(struct call call, struct tarry_name *name, int manner)
{
	const struct open_region *same = regions_find_open(call.thread, name, 0, NULL);

	/* No deeper in the stack, so this is no recursion. */
	if (same && same->site == call.site && same->sp <= call.sp &&
	    !call.thread->regions->unopened_count)
		regions_close_down_to(
			call.thread, same,
			"began again without having ended, as when an exception or longjmp "
			"passes its end, and was closed there");

	const struct context *context = region_visit(call, name, manner, NULL);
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
		manner == TARRY_PHASE ? regions_find_open(call.thread, NULL, TARRY_PHASE, NULL)
				      : NULL;
	if (phase)
		region_end(call, phase);
	if (name)
		begin_region(call, name, manner);
	thread_release(call.thread);
}

static void end(struct tarry_name *name)
{
	struct call call = name ? THIS_CALL() : (struct call){ 0 };
	if (!call.thread)
		return;

	const struct open_region *open = regions_find_open(call.thread, name, 0, NULL);
	if (call.thread->regions->unopened_count)
		call.thread->regions->unopened_count--;
	else if (open)
		region_end(call, open);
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

	region_visit(call, name, TARRY_RANGE, owner);
	thread_release(call.thread);
}

bool named_end_owned(const void *owner, uintptr_t site, uintptr_t sp)
{
	struct call call = call_begin(site, sp);
	if (!call.thread)
		return true;

	struct open_region *range = regions_find_open(call.thread, NULL, TARRY_RANGE, owner);
	bool is_unopened = call.thread->regions->unopened_count;
	if (is_unopened)
		call.thread->regions->unopened_count--;
	else if (range)
		range_end(call, range);
	thread_release(call.thread);
	return range || is_unopened;
}
