#include "runtime/signal/off_cpu.h"

#include <sys/resource.h>

#include "runtime/signal/counters.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/writer.h"

/* Less stays pending, since clock noise and interrupts would otherwise fill the stream. */
enum {
	LEAST_FOR_SAMPLE_NS = 100 * 1000,
	LEAST_FOR_CALL_NS = 2 * 1000
};

/* A thread that has waited this long for a core is crowded, for so many samples. */
enum {
	CROWDED_NS = 500 * 1000,
	CROWDED_SAMPLES = 25
};

/* A thread that may have slept outside the calls that we see is asked before so many of them. */
enum {
	WARY_CALLS = 16
};

static const struct path_name blocked_elsewhere = { "<blocked>", PATH_UNSEEN };

static uint64_t count_sleeps(void)
{
	struct rusage usage = { 0 };
	KEEP_ERRNO;

	syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

void off_cpu_start(struct thread *thread)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	thread->accounted_off_cpu_ns = clock_ns(CLOCK_MONOTONIC) - cpu_ns;
	thread->seen_sleeps = count_sleeps();
	thread->outside_calls_ns = thread->crowded_samples = thread->wary_calls = 0;
	thread->libc_call.witness = NULL;
}

static int64_t pending_ns(const struct thread *thread, uint64_t now_ns, uint64_t cpu_ns)
{
	return (int64_t)(now_ns - cpu_ns - thread->accounted_off_cpu_ns);
}

static int64_t ns_of_ticks(uint64_t ticks, uint64_t now_ns)
{
	return (int64_t)((double)ticks * (double)(now_ns - process.first_ns) /
			 (double)(ticks_now() - process.first_ticks));
}

static void charge(struct thread *thread, uint32_t path, uint64_t ticks, uint64_t ns, bool slept)
{
	uint64_t us = ns / 1000;

	thread->accounted_off_cpu_ns += us * 1000;
	if (!slept && (ns >= CROWDED_NS || (thread->crowded_samples && ns >= LEAST_FOR_SAMPLE_NS)))
		thread->crowded_samples = CROWDED_SAMPLES;
	record_with_blob(thread, RECORD_OFF_CPU,
			 FIELDS(ticks, path, slept ? us : 0, slept ? 0 : us), NULL, 0);
	counters_at_switch(thread, path);
}

void off_cpu_settle(struct thread *thread, uint32_t path, uint64_t ticks, uint64_t cpu_ns)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t ns = pending_ns(thread, now_ns, cpu_ns);
	struct naps naps = thread->spans.naps;

	thread->spans.naps.ticks = 0;
	/* The clocks drift apart a little, which must not hide a later sleep. */
	if (ns < 0)
		thread->accounted_off_cpu_ns += ns;
	thread->crowded_samples -= thread->crowded_samples > 0;
	/* What was lost between calls is left to a sample between calls. */
	if (thread->call_path && thread->crowded_samples)
		ns -= (int64_t)thread->outside_calls_ns;
	else
		thread->outside_calls_ns = 0;
	if (ns < LEAST_FOR_SAMPLE_NS)
		return;

	uint64_t sleeps = count_sleeps();
	bool slept = sleeps != thread->seen_sleeps;
	thread->seen_sleeps = sleeps;
	if (slept && naps.ticks) {
		int64_t napped_ns = MIN(ns, ns_of_ticks(naps.ticks, now_ns));
		charge(thread, naps.path, ticks, napped_ns, true);
		if ((ns -= napped_ns) < LEAST_FOR_SAMPLE_NS)
			return;
	}
	/* A thread loses its core where it runs, but it may have slept anywhere. */
	if (!path || (slept && !thread->call_path && !thread->span->wait_path))
		path = thread->stopwatch.running_path ?: path_of_name(thread, &blocked_elsewhere);
	charge(thread, path, ticks, ns, slept);
}

void off_cpu_before_call(struct thread *thread, uint64_t ticks)
{
	bool slept = count_sleeps() != thread->seen_sleeps;

	thread->wary_calls = slept ? WARY_CALLS : thread->wary_calls - (thread->wary_calls > 0);
	if (!slept && !thread->crowded_samples)
		return;

	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (slept) {
		off_cpu_settle(thread, 0, ticks, cpu_ns);
		thread->seen_sleeps = count_sleeps();
		cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	int64_t ns = pending_ns(thread, clock_ns(CLOCK_MONOTONIC), cpu_ns);
	thread->outside_calls_ns = MAX(ns, 0);
}

void off_cpu_after_call(struct thread *thread, uint32_t path, uint64_t enter_ticks,
			uint64_t leave_ticks)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), now_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t ns = pending_ns(thread, now_ns, cpu_ns) - (int64_t)thread->outside_calls_ns;
	if (ns < LEAST_FOR_CALL_NS || leave_ticks <= enter_ticks)
		return;

	int64_t taken_ns = ns_of_ticks(leave_ticks - enter_ticks, now_ns);
	uint64_t sleeps = count_sleeps();
	bool slept = sleeps != thread->seen_sleeps;

	if (slept && ns > 2 * taken_ns)
		thread->wary_calls = WARY_CALLS;
	/* If much is left over, a further sleep tells what that was. */
	thread->seen_sleeps =
		ns - taken_ns > LEAST_FOR_SAMPLE_NS ? thread->seen_sleeps + slept : sleeps;
	charge(thread, path, leave_ticks, MIN(ns, taken_ns), slept);
}

void off_cpu_end(struct thread *thread)
{
	struct block_slot *slot = thread->writer.slot;
	uint32_t path = atomic_exchange(&slot->blocking_path, 0);

	if (path)
		off_cpu_after_call(thread, path, slot->blocking_since, ticks_now());
}

static void flush_one(struct thread *thread, struct io_sum *sum)
{
	if (sum->bytes)
		record_with_blob(thread, RECORD_COUNT, FIELDS(sum->path, sum->counted, sum->bytes),
				 NULL, 0);
	sum->bytes = 0;
}

void io_sums_add(struct thread *thread, uint32_t path, enum counted counted, uint64_t bytes)
{
	struct io_sum *sum = &thread->io_sums[path % IO_SUM_COUNT];

	if (sum->path != path)
		flush_one(thread, sum);
	*sum = (struct io_sum){ path, counted, sum->bytes + bytes };
	thread->has_io_sums = true;
}

void io_sums_flush(struct thread *thread)
{
	for (size_t i = 0; thread->has_io_sums && i < IO_SUM_COUNT; i++)
		flush_one(thread, &thread->io_sums[i]);
	thread->has_io_sums = false;
}
