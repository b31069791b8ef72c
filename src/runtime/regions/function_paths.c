/* Finding the call path of a function that its caller's context does not know yet. */
#include <tarry/runtime.h>

#include "runtime/regions/filters.h"
#include "runtime/regions/functions.h"
#include "runtime/signal/arch.h"

enum {
	DEPTH_LIMIT = 1000,
	CONTEXT_LIMIT = 200 * 1000,
	PATHS_THROUGH_PLAIN_CODE = 256, /* from one function to one call site */
	PLACE_OF_FACTS = 0 /* in the key of the context that is about a function itself */
};

static const struct path_name hook_site = { "", PATH_SITE };
static const struct path_name not_kept = { "<call path not kept>", PATH_UNSEEN };

static bool is_wanted(struct thread *thread, const struct arrival *arrival)
{
	const struct tarry_function *described = arrival->function;

	return arrival->is_described
		       ? !described->is_part
		       : !filters_exclude_address(thread, (uintptr_t)arrival->function);
}

/*
 * What is known of a function at any path. Its `code_path` names it, or is 0 if it is filtered out.
 * Its `target` takes the visits that have no path.
 */
static struct context *facts_of(struct thread *thread, const struct arrival *arrival)
{
	struct context_key key = { .subject = arrival->function, .place = PLACE_OF_FACTS };
	struct context *facts = context_find(thread->regions, key);

	if (facts || !(facts = context_new(thread->regions, key, MANNER_COUNTED)))
		return facts;
	if (is_wanted(thread, arrival))
		facts->code_path = path_of_address(thread, arrival->is_described
								   ? arrival->site - 1
								   : (uintptr_t)arrival->function);
	context_publish(thread->regions, facts);
	return facts;
}

static void record_function(struct thread *thread, struct context *context, uint32_t site_path,
			    const struct context *facts, const struct arrival *arrival)
{
	const struct context *outer = context->key.outer;
	bool is_inlined = outer && outer->sp == arrival->sp;

	if (facts->code_path)
		context_record(
			thread, context,
			path_define(thread, site_path,
				    arrival->is_described ? PATH_FUNCTION : PATH_HOOKED_FUNCTION,
				    facts->code_path, is_inlined ? outer->lap.path : 0),
			SUM_VISITS);
}

static void count_without_path(struct thread *thread, struct context *facts,
			       const struct arrival *arrival, uint64_t visits)
{
	if (!facts->target &&
	    (facts->target = context_new(thread->regions, facts->key, MANNER_COUNTED)))
		record_function(thread, facts->target, path_of_name(thread, &not_kept), facts,
				arrival);
	if (facts->target)
		*facts->target->sum += visits;
}

void function_note_missed(struct regions *regions, const struct arrival *arrival)
{
	struct missed_function *missed = regions->missed, *end = missed + MISSED_FUNCTION_LIMIT;

	while (missed < end && missed->arrival.function &&
	       missed->arrival.function != arrival->function)
		missed++;
	if (missed == end || process.code_generation & GENERATION_PAUSED)
		return;
	missed->arrival = *arrival;
	missed->visits++;
	regions->has_missed = true;
}

void functions_count_missed(struct thread *thread)
{
	struct regions *regions = thread->regions;

	regions->has_missed = false;
	for (struct missed_function *missed = regions->missed;
	     missed < regions->missed + MISSED_FUNCTION_LIMIT; missed++) {
		uint64_t visits = atomic_exchange(&missed->visits, 0);
		struct context *facts = visits ? facts_of(thread, &missed->arrival) : NULL;
		if (facts)
			count_without_path(thread, facts, &missed->arrival, visits);
	}
}

static struct context_key key_of_call(const struct thread *thread, const struct arrival *arrival)
{
	return (struct context_key){ thread->regions->current, arrival->function,
				     arrival->return_address, thread->span->root };
}

/* The frames of a walk from a hook: its site, the function's return address, and then this. */
enum {
	CALLERS_CALLER = 2
};

struct stack {
	struct unwind_registers registers;
	struct unwind_walk walk;
	uint32_t path;
};

static void walk_stack(struct thread *thread, const void *argument)
{
	struct stack *stack = (struct stack *)argument;

	stack->path = path_of_call(thread, &stack->registers, &hook_site, &stack->walk);
}

static bool is_inlined_in(const struct context *outer, const struct arrival *arrival)
{
	return outer->return_address == arrival->return_address && outer->sp == arrival->sp &&
	       outer->key.subject != arrival->function && !arrival->is_described;
}

/* The index of the function's return address in the stack, or 0. */
static size_t find_frame(const struct stack *stack, const struct context *function)
{
	for (size_t i = CALLERS_CALLER; i < stack->walk.count; i++)
		if (stack->walk.frames[i] == function->return_address - 1)
			return i;
	return 0;
}

static bool is_on_thread_stack(const struct thread *thread, uintptr_t sp)
{
	return sp >= thread->stack_low && sp < thread->stack_high;
}

/* A walk that ends early, as in a parallel region, cannot tell that a function is gone. */
static bool is_still_open(const struct thread *thread, const struct context *function,
			  const struct stack *stack, const struct arrival *arrival)
{
	if (is_inlined_in(function, arrival))
		return true;
	if (function->sp <= arrival->sp && is_on_thread_stack(thread, arrival->sp))
		return false;
	return find_frame(stack, function) || !stack->walk.is_complete ||
	       span_construct(thread->span) ||
	       (is_on_thread_stack(thread, function->sp) &&
		!is_on_thread_stack(thread, arrival->sp));
}

/* In recursion only the depth tells paths apart, or two call sites would double them each level. */
static bool is_recursive(const struct context *outer, const void *function)
{
	while (outer && outer->key.subject != function)
		outer = outer->key.outer;
	return outer;
}

static struct context *add_context(struct thread *thread, struct context_key key,
				   uint32_t site_path, const struct context *facts,
				   const struct arrival *arrival)
{
	struct context *context = context_find(thread->regions, key);

	if (context || !(context = context_new(thread->regions, key,
					       facts->code_path ? MANNER_TIMED : MANNER_COUNTED)))
		return context;
	context->depth = thread->regions->current->depth + 1;
	record_function(thread, context, site_path, facts, arrival);
	context_publish(thread->regions, context);
	return context;
}

/* Whether the open function lies outside the team or task that runs, and so is in no path of it. */
static bool is_beyond_construct(const struct thread *thread, const struct context *outer,
				const struct arrival *arrival)
{
	return span_construct(thread->span) && is_on_thread_stack(thread, arrival->sp) &&
	       outer->sp >= span_stack_end(thread->span, arrival->sp);
}

/* Whether no other code lies between the function and the open one, or the construct's start. */
static bool is_called_directly(const struct thread *thread, const struct context *outer,
			       const struct stack *stack, const struct arrival *arrival)
{
	return is_inlined_in(outer, arrival) || find_frame(stack, outer) == CALLERS_CALLER ||
	       (span_construct(thread->span) && stack->walk.is_complete &&
		stack->walk.count <= CALLERS_CALLER);
}

/*
 * A task has the same path in whichever function its thread waits, so its functions are kept by
 * path and not by that function: tasks that run in each other's waits would double the contexts at
 * each level. The depth only keeps a context from being open twice.
 */
static struct context_key key_in_construct(struct context_key call, uint32_t path)
{
	return (struct context_key){ NULL, call.subject, (uint64_t)call.outer->depth << 32 | path,
				     call.root };
}

static struct context_key key_at(struct context_key call, uintptr_t place)
{
	call.place = place;
	return call;
}

static struct context *place_function(struct thread *thread, const struct stack *stack,
				      const struct context *facts, const struct arrival *arrival)
{
	struct regions *regions = thread->regions;
	struct context_key call = key_of_call(thread, arrival), by_path = key_at(call, stack->path);
	struct context *signpost = context_find(regions, call);

	if (signpost && signpost->manner != MANNER_BY_PATH)
		return context_meant(signpost);

	bool is_first = is_beyond_construct(thread, call.outer, arrival);
	bool recurs = !is_first && is_recursive(call.outer, arrival->function);
	bool needs_path =
		!recurs && (signpost || !is_called_directly(thread, call.outer, stack, arrival));
	struct context_key found_by = needs_path ? by_path : call;
	struct context_key key = is_first ? key_in_construct(call, stack->path)
				 : recurs ? key_at(call, PLACE_OF_ANY_CALL)
					  : found_by;
	struct context *context = add_context(thread, key, stack->path, facts, arrival);

	if (context && (is_first || recurs))
		context_signpost(regions, found_by, MANNER_ALIAS, context);
	if (context && needs_path &&
	    (signpost = context_signpost(regions, call, MANNER_BY_PATH, NULL)))
		context_note_path(signpost, context, PATHS_THROUGH_PLAIN_CODE);
	return context;
}

static __attribute__((noinline)) struct context *context_by_walking(struct thread *thread,
								    const struct arrival *arrival)
{
	struct regions *regions = thread->regions;
	struct context *facts = facts_of(thread, arrival);
	struct stack stack = { 0 };

	if (!facts)
		return NULL;
	if (regions->current->depth >= DEPTH_LIMIT || regions->context_count >= CONTEXT_LIMIT) {
		count_without_path(thread, facts, arrival, 1);
		return NULL;
	}
	unwind_registers_here(&stack.registers);
	call_on_stack(thread, &stack, walk_stack, thread->work_stack_top);

	/* Leaving a function writes records, but walks no stack. */
	const struct context *open = regions->current;
	while (open != &regions->outside && !is_still_open(thread, open, &stack, arrival))
		open = open->caller;
	functions_unwind_to(thread, open);
	return place_function(thread, &stack, facts, arrival);
}

struct context *function_context(struct thread *thread, const struct arrival *arrival)
{
	struct regions *regions = thread->regions;

	functions_drop_ended(thread, arrival->sp);

	struct context_key key = key_of_call(thread, arrival);
	struct context *context = context_find(regions, key);
	if (context && context->manner == MANNER_BY_PATH) {
		key.place = call_path_from(thread, arrival->site, &hook_site);
		context = context_find(regions, key);
	}
	if (context)
		return context_meant(context);
	return context_by_walking(thread, arrival);
}
