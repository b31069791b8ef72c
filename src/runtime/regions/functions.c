/*
 * The hooks of instrumented functions. A function is timed at each call path until it proves tiny
 * there, and from then on only counted.
 */
#include "runtime/regions/functions.h"

#include <pthread.h>

#include "format/regions.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/regions/filters.h"
#include "runtime/regions/named.h"
#include "runtime/regions/open_regions.h"
#include "runtime/regions/timing.h"
#include "runtime/signal/memory.h"

static __attribute__((noinline)) void judge(struct thread *thread, struct context *function)
{
	struct regions *regions = thread->regions;
	bool is_tiny = function->recent_ticks < (uint64_t)VISITS_PER_JUDGEMENT * TINY_TICKS;

	function->recent_ticks = 0;
	regions->timed_visits += VISITS_PER_JUDGEMENT;
	if (!is_tiny || !regions->throttles || regions->timed_visits <= FREE_TIMED_VISITS)
		return;
	function->manner = MANNER_COUNTED;
	record(thread, RECORD_THROTTLED, FIELDS(function->lap.path, function->timed_visits));
}

static ALWAYS_INLINE void open_function(struct regions *regions, struct context *function,
					uintptr_t return_address, uintptr_t sp, uint32_t duties)
{
	function->return_address = return_address;
	function->sp = sp;
	function->caller = regions->current;
	function->duties = duties;
	atomic_signal_fence(memory_order_seq_cst);
	regions->current = function;
}

static ALWAYS_INLINE void start_timing(struct thread *thread, struct context *function)
{
	struct regions *regions = thread->regions;
	struct context *from = time_owner(thread);

	function->outer_timed = regions->timed;
	function->span_depth = span_depth(thread);
	regions->timed = function;
	timing_enter(thread, from, function, function->enter_ticks = ticks_now());
}

static ALWAYS_INLINE void stop_timing(struct thread *thread, struct context *function)
{
	struct context *from = time_owner(thread);
	uint64_t ticks = ticks_now();

	thread->regions->timed = function->outer_timed;
	if (likely(may_time(thread)))
		timing_leave(thread, from, function, ticks);
	function->recent_ticks += ticks - function->enter_ticks;
	if (unlikely(++function->timed_visits % VISITS_PER_JUDGEMENT == 0))
		judge(thread, function);
}

static void close_function(struct thread *thread, bool was_skipped)
{
	struct context *function = thread->regions->current;

	if (was_skipped || function->duties & DUTY_PARAMETERS)
		regions_close_with(thread, function, was_skipped);
	if (function->duties & DUTY_TIMED)
		stop_timing(thread, function);
	function->duties = 0;
	thread->regions->current = function->caller;
}

void functions_unwind_to(struct thread *thread, const struct context *survivor)
{
	while (thread->regions->current != survivor)
		close_function(thread, true);
}

/* A signal handler may run on a stack of its own, anywhere. */
void functions_drop_ended(struct thread *thread, uintptr_t sp)
{
	while (unlikely(thread->regions->current->sp < sp) && sp >= thread->stack_low &&
	       sp < thread->stack_high)
		close_function(thread, true);
}

/* Its index does not depend on the open function, so one call need not wait for the one before. */
static ALWAYS_INLINE struct context **shortcut(struct regions *regions, const void *subject,
					       uintptr_t return_address, uintptr_t sp)
{
	return &regions->shortcuts[(return_address + sp * 4 + (uintptr_t)subject / 16) %
				   SHORTCUT_COUNT];
}

static ALWAYS_INLINE bool is_up_to_date(const struct regions *regions)
{
	return regions->generation ==
	       atomic_load_explicit(&process.code_generation, memory_order_relaxed);
}

/* The context of a counted function that is called just as it was last time, or NULL. */
static ALWAYS_INLINE struct context *count_by_shortcut(const struct thread *thread,
						       const void *subject,
						       uintptr_t return_address, uintptr_t sp)
{
	if (unlikely(!thread || !thread->regions))
		return NULL;

	struct regions *regions = thread->regions;
	struct context *function = *shortcut(regions, subject, return_address, sp);
	if (unlikely(!function) || unlikely(function->caller != regions->current) ||
	    unlikely(function->return_address != return_address) || unlikely(function->sp != sp) ||
	    unlikely(function->key.subject != subject) ||
	    unlikely(function->key.root != thread->span->root) || unlikely(!is_up_to_date(regions)))
		return NULL;
	++*function->sum;
	return function;
}

/* The function's context if its caller tells it, or NULL. */
static ALWAYS_INLINE struct context *known_context(const struct thread *thread, const void *subject,
						   uintptr_t return_address, uintptr_t sp)
{
	struct regions *regions = likely(thread) ? thread->regions : NULL;

	if (unlikely(!regions || sp > regions->current->sp || !is_up_to_date(regions)))
		return NULL;

	struct context *function =
		context_find(regions, (struct context_key){ regions->current, subject,
							    return_address, thread->span->root });
	if (unlikely(!function || function->manner == MANNER_BY_PATH))
		return NULL;
	return context_meant(function);
}

/* The thread must be busy if the function is timed. */
static ALWAYS_INLINE void visit(struct thread *thread, struct context *function,
				uintptr_t return_address, uintptr_t sp, bool is_timed)
{
	++*function->sum;
	open_function(thread->regions, function, return_address, sp, is_timed ? DUTY_TIMED : 0);
	if (is_timed)
		start_timing(thread, function);
}

static __attribute__((noinline)) bool enter_slowly(const struct arrival *arrival)
{
	struct thread *thread = regions_claim();
	KEEP_ERRNO;

	if (!thread && current_thread && current_thread->regions)
		function_note_missed(current_thread->regions, arrival);
	if (!thread)
		return false;
	if (unlikely(thread->regions->has_missed))
		functions_count_missed(thread);

	struct context *function =
		regions_catch_up(thread->regions) ? function_context(thread, arrival) : NULL;
	if (function)
		visit(thread, function, arrival->return_address, arrival->sp,
		      function->manner == MANNER_TIMED && may_time(thread));
	thread_release(thread);
	return function;
}

/* See struct tarry_call. Only a caller in the same team or task vouches for the thread's root. */
static void let_count_itself(struct thread *thread UNUSED, struct context *function UNUSED)
{
#ifdef __x86_64__ /* a thread's id is its thread pointer there, with its variables below */
	struct tarry_function *described = (struct tarry_function *)function->key.subject;
	struct tarry_thread *shared = &thread->regions->shared;
	uintptr_t key =
		(uintptr_t)described + (uintptr_t)function->key.root + thread->regions->generation;
	size_t index = function->return_address +
		       ((uintptr_t)function->caller + (uintptr_t)described) / 32;
	struct tarry_call *call = &shared->calls[index % TARRY_CALL_COUNT];

	shared->root = thread->span->root;
	if (!function->key.outer)
		return;
	if (described->mode == TARRY_CALLS_HOOKS)
		described->mode = (int)((intptr_t)&current_regions - (intptr_t)pthread_self());
	call->caller = NULL;
	atomic_signal_fence(memory_order_seq_cst);
	*call = (struct tarry_call){ NULL, function->return_address, key,
				     described->calls_nothing ? (void *)function->sum : function };
	atomic_signal_fence(memory_order_seq_cst);
	call->caller = (struct tarry_visit *)function->caller;
#endif
}

/* Returns false if the function was given no context. */
static ALWAYS_INLINE bool enter(const void *subject, uintptr_t return_address, uintptr_t sp,
				uintptr_t site, bool is_described)
{
	struct thread *thread = current_thread;
	struct context *function = known_context(thread, subject, return_address, sp);

	if (unlikely(!function))
		return enter_slowly(
			&(struct arrival){ subject, return_address, sp, site, is_described });
	if (function->manner == MANNER_TIMED && likely(!thread->busy && may_time(thread))) {
		thread_reclaim(thread);
		visit(thread, function, return_address, sp, true);
		thread_release(thread);
		return true;
	}
	visit(thread, function, return_address, sp, false);
	if (function->manner != MANNER_COUNTED)
		return true;
	*shortcut(thread->regions, subject, return_address, sp) = function;
	if (is_described)
		let_count_itself(thread, function);
	return true;
}

/* The innermost open visit that returns there. Any inside it were skipped. */
static struct context *find_open(struct regions *regions, const void *subject,
				 uintptr_t return_address)
{
	struct context *function = regions->current;

	while (function && (function->return_address != return_address ||
			    (subject && function->key.subject != subject)))
		function = function->caller;
	return function;
}

/* A function that is not open began on another thread or stack, or before a fork. */
static __attribute__((noinline)) void leave_slowly(struct thread *thread, const void *subject,
						   uintptr_t return_address, bool goes_on)
{
	struct context *function = find_open(thread->regions, subject, return_address);
	KEEP_ERRNO;

	if (!function)
		return;
	if (thread->busy) {
		if (!goes_on && function == thread->regions->current && !function->duties)
			thread->regions->current = function->caller;
		return;
	}
	thread_reclaim(thread);
	functions_unwind_to(thread, function);
	function->duties %= DUTY_UNENTERED;
	if (!goes_on)
		close_function(thread, false);
	thread_release(thread);
}

static __attribute__((noinline)) void leave_timed(struct thread *thread, struct context *function)
{
	thread_reclaim(thread);
	stop_timing(thread, function);
	function->duties = 0;
	thread->regions->current = function->caller;
	thread_release(thread);
}

/* `subject` is NULL if the return address tells enough, as it does where nothing is inlined. */
static ALWAYS_INLINE void leave(struct thread *thread, const void *subject,
				uintptr_t return_address, bool goes_on)
{
	struct context *function = thread->regions->current;
	bool is_expected = likely(function->return_address == return_address) && likely(!goes_on) &&
			   (!subject || function->key.subject == subject);

	if (likely(is_expected) && likely(!function->duties))
		thread->regions->current = function->caller;
	else if (likely(is_expected && function->duties == DUTY_TIMED && !thread->busy))
		leave_timed(thread, function);
	else
		leave_slowly(thread, subject, return_address, goes_on);
}

static void leave_described(void *return_address, const struct tarry_function *goes_on)
{
	struct thread *thread = current_thread;

	if (likely(thread && thread->regions))
		leave(thread, NULL, (uintptr_t)return_address, goes_on);
}

static __attribute__((noinline)) const void *
enter_described_fully(const struct tarry_function *described, uintptr_t return_address,
		      uintptr_t sp, uintptr_t site)
{
	return enter(described, return_address, sp, site, true) ? current_regions->current->caller
								: NULL;
}

static const void *enter_described(struct tarry_function *described, void *caller)
{
	struct thread *thread = current_thread;
	uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa(), return_address = (uintptr_t)caller;
	struct context *function = count_by_shortcut(thread, described, return_address, sp);

	if (unlikely(!function))
		return enter_described_fully(described, return_address, sp,
					     (uintptr_t)__builtin_return_address(0));
	thread->regions->shared.root = function->key.root;
	if (described->calls_nothing)
		return NULL;
	thread->regions->current = function;
	return function->caller;
}

static void give_hooks(struct tarry_function *function)
{
	function->leave = leave_described;
	atomic_thread_fence(memory_order_release);
	function->enter = enter_described;
}

/* See <tarry/runtime.h>. */
static __attribute__((noinline)) void answer(void *subject, enum tarry_request request)
{
	KEEP_ERRNO;

	if (!process_start())
		return;
	if (request == TARRY_WANTS_API)
		*(const struct tarry_api **)subject = &named_api;
	else if (request == TARRY_WANTS_HOOK && !filters_exclude_described(subject))
		give_hooks(subject);
	else if (request == TARRY_HAS_FILTER)
		filters_add_built_in(subject);
}

static __attribute__((noinline)) void enter_hooked_fully(void *subject, uintptr_t return_address,
							 uintptr_t sp, uintptr_t site)
{
	if (unlikely(return_address - 1 < TARRY_HAS_FILTER))
		answer(subject, return_address);
	else if (unlikely(!enter(subject, return_address, sp, site, false)) && current_thread &&
		 current_thread->regions)
		current_thread->regions->current->duties += DUTY_UNENTERED;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORTED void __cyg_profile_func_enter(void *subject, void *caller)
{
	struct thread *thread = current_thread;
	uintptr_t sp = (uintptr_t)__builtin_dwarf_cfa(), return_address = (uintptr_t)caller;
	struct context *function = count_by_shortcut(thread, subject, return_address, sp);

	if (likely(function))
		thread->regions->current = function;
	else
		enter_hooked_fully(subject, return_address, sp,
				   (uintptr_t)__builtin_return_address(0));
}

EXPORTED void __cyg_profile_func_exit(void *subject, void *caller)
{
	struct thread *thread = current_thread;

	if (unlikely(!thread || !thread->regions))
		return;

	struct context *function = thread->regions->current;
	if (unlikely(function->duties >= DUTY_UNENTERED) &&
	    (uintptr_t)__builtin_dwarf_cfa() <= function->sp)
		function->duties -= DUTY_UNENTERED;
	else
		leave(thread, subject, (uintptr_t)caller, false);
}
/* NOLINTEND(bugprone-reserved-identifier) */
