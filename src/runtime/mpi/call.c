#include "runtime/mpi/call.h"

#include <pthread.h>
#include <stdio.h>

#include "runtime/mpi/notices.h"
#include "runtime/mpi/table.h"

enum {
	ERROR_NO_LIBRARY = 16 /* an error class in every MPI */
};

/* What one call site reaches, where that is not the same for all: in a plug-in, or a stub. */
struct site_binding {
	struct entry entry;
	uint32_t code_generation;
	struct binding binding;
};

static __thread struct {
	const struct call_notice *open_call;
	bool is_listed;
} own __attribute__((tls_model("initial-exec")));

static struct binding bind_site(const struct function *function, bool profiling, uintptr_t site)
{
	static struct table sites;
	/* Callers of a second library do not take turns with those of the measured one. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	mpi_word key = hash_mix(hash_mix(profiling, (mpi_word)function), site);
	uint32_t generation = process.code_generation;
	struct binding binding = { 0 };
	char name[64];

	pthread_mutex_lock(&lock);
	struct site_binding *known = table_intern(&sites, key, sizeof *known);
	if (known && known->code_generation == generation)
		binding = known->binding;
	pthread_mutex_unlock(&lock);
	if (binding.function)
		return binding;

	snprintf(name, sizeof name, "%s%s", profiling ? "P" : "", function->name.text);
	binding = library_bind(name, site);
	if (known) {
		pthread_mutex_lock(&lock);
		known->binding = binding;
		known->code_generation = generation;
		pthread_mutex_unlock(&lock);
	}
	return binding;
}

static bool on_stack(const struct thread *thread, const void *address)
{
	return (uintptr_t)address - thread->stack_low < thread->stack_high - thread->stack_low;
}

/*
 * An error handler may leave a call by an exception or longjmp. That shows when the next call has
 * its frame at or above the open one's.
 */
static struct thread *claim_after_abandoned_call(const struct call *call)
{
	struct thread *thread = current_thread;

	if (&call->notice < own.open_call || !on_stack(thread, call) ||
	    !on_stack(thread, own.open_call))
		return NULL;
	thread_reclaim(thread);
	if (thread->call_path)
		call_leave(thread, ticks_now());
	return thread;
}

static ALWAYS_INLINE void post_notice(struct call *call)
{
	struct call_notice *notice = &call->notice;

	if (unlikely(!own.is_listed)) {
		own.is_listed = true;
		notices_list_thread(&own.open_call);
	}
	notice->name = call->function->name.text;
	notice->operations[0].kind = notice->operations[1].kind = OPERATION_NONE;
	notice->handle_count = notice->needs_only_one = 0;
	notice->polls = call_is(call, POLLS);
	own.open_call = notice;
}

/* A poll that finds nothing is no progress. */
static ALWAYS_INLINE void show_progress(struct thread *thread, uint64_t ticks)
{
	atomic_store_explicit(&thread->writer.slot->progress_ticks, ticks, memory_order_relaxed);
}

int call_intercept(struct call *call, void *_Atomic *next, bool profiling, uintptr_t site)
{
	const struct function *function = call->function;

	call->real = atomic_load_explicit(next, memory_order_acquire);
	if (unlikely(!call->real)) {
		struct binding binding = bind_site(function, profiling, site);

		call->real = binding.function;
		if (!binding.measured)
			return call->real ? call_forward(call) : ERROR_NO_LIBRARY;
		if (binding.global)
			*next = call->real;
	}
	if (unlikely(call_is(call, FREES))) {
		object_freeing(call);
		if (!function->shape)
			return call_forward(call);
	}

	struct thread *thread = thread_claim();
	if (unlikely(!thread) && !(thread = claim_after_abandoned_call(call)))
		return call_forward(call);
	call->thread = thread;
	post_notice(call);
	call->path = call_path_from(thread, site, &function->name);
	call->notice.enter_ticks = ticks_now();
	if (!call_is(call, POLLS)) {
		call_enter(thread, call->path, call->notice.enter_ticks);
		show_progress(thread, call->notice.enter_ticks);
	}

	int result = function->shape(call);

	if (thread->call_path) {
		call_leave(thread, call->leave_ticks);
		show_progress(thread, call->leave_ticks);
	} else {
		poll_failed(thread, call->path, call->notice.enter_ticks, call->leave_ticks);
	}
	own.open_call = NULL;
	/* It may or may not have begun a message. */
	if (unlikely(result))
		board.counts_channels = false;
	thread_release(thread);
	return result;
}

void call_lacks_memory(struct call *call)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&told))
		record_note(call->thread,
			    "Memory ran out, so some MPI messages were not recorded.");
}
