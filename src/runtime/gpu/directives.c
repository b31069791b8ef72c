#include "runtime/gpu/directives.h"

#include "runtime/core/threads.h"
#include "runtime/gpu/device_log.h"
#include "runtime/signal/memory.h"

static struct device_log journal = { CLOCK_MONOTONIC_RAW };

static __thread struct construct {
	uint32_t depth;
	bool is_recorded, is_entered, is_on_host, is_asynchronous, has_own_work;
	uint32_t path;
	uint64_t allocated_bytes, allocations_before;
	struct work operation; /* the one in progress, if it has started */
} construct __attribute__((tls_model("initial-exec")));

bool directive_is_open(void)
{
	return construct.depth;
}

static struct thread *claim(void)
{
	return construct.depth == 1 && construct.is_recorded ? thread_claim_anywhere() : NULL;
}

void directive_begin(const struct path_name *name, enum device_model model, uint32_t device)
{
	struct thread *thread = construct.depth++ ? NULL : thread_claim_anywhere();
	KEEP_ERRNO;

	if (!thread)
		return;
	if (!(construct.is_recorded = !thread->stopped && device_log_open(&journal))) {
		thread_release(thread);
		return;
	}
	construct.is_on_host = device == DEVICE_HOST;
	construct.operation.queue = device_queue(model, device, thread->number);
	construct.operation.ticket = ticket_next();
	construct.is_entered = device_call_enter(thread, name, 0);
	construct.path = thread->call_path;
	construct.allocations_before = device_allocations;
	record_launch(thread, construct.operation.ticket);
	if (construct.is_entered && construct.is_on_host) {
		call_leave(thread, ticks_now());
		construct.is_entered = false;
	}
	thread_release(thread);
}

static void tell_of_estimates(struct thread *thread)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&told))
		record_note(thread,
			    "Offloaded kernels and copies have the times that the host saw, and "
			    "asynchronous ones none: their runtime uses no device "
			    "interface that tarry measures.");
}

static void end_operation(struct thread *thread)
{
	struct work *work = &construct.operation;
	bool is_timed_below = launch_tickets.value != work->ticket;
	KEEP_ERRNO;

	if (work->start_ns && !is_timed_below) {
		work->end_ns = construct.is_asynchronous && !construct.is_on_host
				       ? work->start_ns
				       : clock_ns(journal.clock);
		device_log_lock(&journal);
		device_log_write(&journal, work);
		device_log_unlock(&journal);
		construct.has_own_work = true;
		if (!construct.is_on_host)
			tell_of_estimates(thread);
	}
	work->start_ns = 0;
}

void directive_operate(enum path_role role, const char *name, uint64_t bytes)
{
	struct thread *thread = claim();
	struct work *work = &construct.operation;

	if (!thread)
		return;
	end_operation(thread);
	*work = (struct work){
		clock_ns(journal.clock), 0, work->queue, work->ticket, role, name, bytes
	};
	thread_release(thread);
}

void directive_operation_issued(void)
{
	struct thread *thread = construct.is_on_host ? claim() : NULL;

	if (thread) {
		end_operation(thread);
		thread_release(thread);
	}
}

void directive_is_asynchronous(void)
{
	construct.is_asynchronous |= construct.depth == 1;
}

void directive_allocate(uint64_t bytes)
{
	construct.allocated_bytes += bytes;
}

void directive_end(void)
{
	struct thread *thread = claim();

	if (thread) {
		end_operation(thread);
		if (construct.is_entered && construct.has_own_work && !construct.is_asynchronous)
			record_device_wait(thread, construct.operation.ticket, SCOPE_OF_LAUNCH, 0);
		if (construct.allocated_bytes && construct.allocations_before == device_allocations)
			record(thread, RECORD_COUNT,
			       FIELDS(construct.path, COUNTED_DEVICE_BYTES_ALLOCATED,
				      construct.allocated_bytes));
		if (construct.is_entered && thread->call_path)
			call_leave(thread, ticks_now());
		thread_release(thread);
	}
	if (construct.depth && !--construct.depth)
		construct = (struct construct){ 0 };
}
