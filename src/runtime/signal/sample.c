#include "runtime/signal/sample.h"

#include "format/perf_clock.h"
#include "runtime/signal/counters.h"
#include "runtime/signal/kernel.h"
#include "runtime/signal/off_cpu.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/writer.h"

/* After a slow walk the program runs undisturbed this many times as long. */
enum {
	REST_FACTOR = 8,
	SLOW_SAMPLE_TICKS = 4000
};

/* More than this is not left waiting for a tick in the kernel. */
enum {
	BACKLOG_LIMIT_NS = 20 * 1000 * 1000
};

static const struct path_name own_work = { "<tarry>", PATH_OWN_WORK };

/*
 * The perf clock sees only user code, so each of its samples stands for one period. The time that
 * this leaves over was spent in the kernel, and goes to the next tick that lands there.
 */
bool sample_is_wanted(struct thread *thread, bool from_timer)
{
	if (!thread->sampler.perf_page)
		return true;
	if (from_timer && !kernel_took_tick(thread))
		return false;
	thread->sampler.owed_ns +=
		from_timer ? BACKLOG_LIMIT_NS : perf_clock_period_ns(process.hub->rate_hz);
	return true;
}

uint64_t sample_settle(struct thread *thread, uint32_t path, uint64_t ticks)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t ns = cpu_ns - MIN(thread->accounted_cpu_ns, cpu_ns);

	if (thread->sampler.perf_page && thread->sampler.owed_ns)
		ns = MAX(MIN(ns, thread->sampler.owed_ns), ns - MIN(ns, BACKLOG_LIMIT_NS));
	thread->sampler.owed_ns = 0;

	uint64_t us = ns / 1000;

	thread->accounted_cpu_ns += us * 1000;
	if (!thread->stopped)
		atomic_fetch_add_explicit(&process.hub->recorded_cpu_us, us, memory_order_relaxed);
	off_cpu_settle(thread, path, ticks, cpu_ns);
	io_sums_flush(thread);
	if (unlikely(thread->counters.count))
		counters_at_sample(thread, path, cpu_ns - MIN(thread->accounted_cpu_ns, cpu_ns));
	return us;
}

void sample_record(struct thread *thread, uint32_t path, uint64_t ticks)
{
	if (!path)
		path = path_of_name(thread, &own_work);

	uint64_t cpu_us = sample_settle(thread, path, ticks);
	uint8_t *at = writer_room(thread);
	thread->writer.at = encode_sample(at, &thread->writer.history, ticks, path, cpu_us);
}

void sample_take_deferred(struct thread *thread)
{
	thread->sample_due = false;
	if (thread->counters.due)
		counters_take_due(thread, thread->latest_path ? thread->latest_path
							      : path_of_name(thread, &own_work));
	else
		sample_record(thread, thread->latest_path, thread->writer.last_poll_ticks);
}

/* Returns false while another thread unloads a library, whose tables the walk might read. */
static bool walk_if_safe(struct thread *thread, const void *context, bool with_kernel,
			 uint32_t *path)
{
	struct unwind_registers registers;

	process.sampling_threads++;
	bool safe = process.unloading_threads == thread->unloading;
	if (safe) {
		if (thread->unloading)
			process.code_generation++;
		unwind_registers_from_context(&registers, context);
		*path = path_of_sample(thread, &registers,
				       with_kernel ? kernel_stack_at(thread, registers.pc) : NULL);
	}
	process.sampling_threads--;
	return safe;
}

static uintptr_t interrupted_sp(const void *context)
{
	struct unwind_registers registers;

	unwind_registers_from_context(&registers, context);
	return unwind_registers_sp(&registers);
}

static uint32_t interrupted_wait(struct thread *thread, const void *context)
{
	if (thread->span->witness)
		span_end_if_abandoned(thread, interrupted_sp(context));
	return thread->span->wait_path;
}

/* Gives an interrupted call of libc its sleep so far. Returns its path if it goes on, else 0. */
static uint32_t settle_libc_call(struct thread *thread, const void *context, uint64_t ticks)
{
	struct libc_call *call = &thread->libc_call;

	if (!call->witness || thread->call_path || thread->span->wait_path)
		return 0;
	off_cpu_after_call(thread, call->path, call->since_ticks, ticks);
	call->since_ticks = ticks;
	if (!frame_is_abandoned(thread, call->witness, interrupted_sp(context)))
		return call->path;
	call->witness = NULL;
	return 0;
}

bool sample_place(struct thread *thread, const void *context, bool with_kernel, uint32_t *path)
{
	*path = thread->call_path ?: interrupted_wait(thread, context);
	return *path || walk_if_safe(thread, context, with_kernel, path);
}

void sample_take(struct thread *thread, const void *context)
{
	uint64_t ticks = ticks_now();
	uint32_t path;

	/* A sample that is left out loses no time: the next one carries it. */
	if (ticks < thread->next_sample_ticks || !sample_place(thread, context, true, &path))
		return;

	uint32_t libc_path = settle_libc_call(thread, context, ticks);
	sample_record(thread, path, ticks);
	/* A wait that spins, or a call that works, may yet fall asleep. */
	blocking_note(thread, thread->span->wait_path ?: libc_path, thread->writer.history.ticks);
	kernel_watch(thread);

	uint64_t end = ticks_now();
	if (end - ticks > SLOW_SAMPLE_TICKS) {
		record_with_blob(thread, RECORD_OWN_TIME, FIELDS(0, end - ticks), NULL, 0);
		/* The lesser of two, since one slow sample may only have lost the processor. */
		thread->next_sample_ticks =
			end + REST_FACTOR * MIN(end - ticks, thread->previous_sample_cost);
	}
	thread->previous_sample_cost = end - ticks;
	writer_commit(thread);
}
