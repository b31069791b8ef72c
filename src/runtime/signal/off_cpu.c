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

/* A few time slices of other threads. */
enum {
	LONGEST_PREEMPTION_NS = 20 * 1000 * 1000
};

/* A thread that may have slept outside the calls that we see is asked before so many of them. */
enum {
	WARY_CALLS = 16
};

static const struct path_name blocked_elsewhere = { "<blocked>", PATH_UNSEEN };

static struct switches count_switches(void)
{
	struct rusage usage = { 0 };
	KEEP_ERRNO;

	syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	return (struct switches){ usage.ru_nvcsw, usage.ru_nivcsw };
}

void off_cpu_start(struct thread *thread)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	thread->accounted_off_cpu_ns = clock_ns(CLOCK_MONOTONIC) - cpu_ns;
	thread->seen = count_switches();
	thread->outside_calls_ns = thread->crowded_samples = thread->wary_calls = 0;
	thread->libc_call.witness = NULL;
}

static int64_t pending_ns(const struct thread *thread, uint64_t now_ns, uint64_t cpu_ns)
{
	return (int64_t)(now_ns - cpu_ns - thread->accounted_off_cpu_ns);
}

/*
 * Asking for the CPU clock makes the scheduler notice a spent time slice, so the thread often loses
 * its core right there. That is after the event, whose `now_ns` must therefore be read first.
 */
static int64_t pending_at_event(const struct thread *thread, uint64_t now_ns)
{
	return pending_ns(thread, now_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

static int64_t ns_of_ticks(uint64_t ticks)
{
	return (int64_t)((double)ticks * (double)(clock_ns(CLOCK_MONOTONIC) - process.first_ns) /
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

/* If preemption accounts for the rest of the time, the naps account for all sleeps. */
static bool only_napped(const struct thread *thread, struct switches now, int64_t ns)
{
	return thread->spans.naps.ticks &&
	       ns < (int64_t)(now.preemptions - thread->seen.preemptions) * LONGEST_PREEMPTION_NS;
}

/* Gives the brief waits their part of `ns`, if the thread slept. Returns the rest. */
static int64_t settle_naps(struct thread *thread, uint64_t ticks, int64_t ns, bool slept)
{
	struct naps naps = thread->spans.naps;
	int64_t napped_ns = slept && naps.ticks ? MIN(ns, ns_of_ticks(naps.ticks)) : 0;

	thread->spans.naps.ticks = 0;
	if (napped_ns <= 0)
		return ns;
	charge(thread, naps.path, ticks, napped_ns, true);
	return ns - napped_ns;
}

static void settle(struct thread *thread, uint32_t path, uint64_t ticks, int64_t ns)
{
	/* The clocks drift apart a little, which must not hide a later sleep. */
	if (ns < 0)
		thread->accounted_off_cpu_ns += ns;
	thread->crowded_samples -= thread->crowded_samples > 0;
	/* What was lost between calls is left to a sample between calls. */
	if (thread->call_path && thread->crowded_samples)
		ns -= (int64_t)thread->outside_calls_ns;
	else
		thread->outside_calls_ns = 0;
	if (ns < LEAST_FOR_SAMPLE_NS && !thread->spans.naps.ticks)
		return;

	struct switches now = count_switches();
	bool slept = now.sleeps != thread->seen.sleeps, naps_explain = only_napped(thread, now, ns);
	thread->seen = now;
	ns = settle_naps(thread, ticks, ns, slept);
	if (ns < LEAST_FOR_SAMPLE_NS)
		return;
	slept &= !naps_explain;
	/* A thread loses its core where it runs, but it may have slept anywhere. */
	if (!path || (slept && !thread->call_path && !thread->span->wait_path))
		path = thread->stopwatch.running_path ?: path_of_name(thread, &blocked_elsewhere);
	charge(thread, path, ticks, ns, slept);
}

void off_cpu_settle(struct thread *thread, uint32_t path, uint64_t ticks, uint64_t cpu_ns)
{
	settle(thread, path, ticks, pending_ns(thread, clock_ns(CLOCK_MONOTONIC), cpu_ns));
}

void off_cpu_before_call(struct thread *thread, uint64_t ticks)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct switches now = count_switches();
	bool slept = now.sleeps != thread->seen.sleeps;

	thread->wary_calls = slept ? WARY_CALLS : thread->wary_calls - (thread->wary_calls > 0);
	if (!slept && !thread->crowded_samples)
		return;

	int64_t ns = pending_at_event(thread, now_ns);
	uint64_t accounted_ns = thread->accounted_off_cpu_ns;
	if (slept && only_napped(thread, now, ns))
		settle_naps(thread, ticks, ns, true);
	else if (slept)
		settle(thread, 0, ticks, ns);
	thread->seen.sleeps = now.sleeps;
	ns -= (int64_t)(thread->accounted_off_cpu_ns - accounted_ns);
	thread->outside_calls_ns = MAX(ns, 0);
}

void off_cpu_after_call(struct thread *thread, uint32_t path, uint64_t enter_ticks,
			uint64_t leave_ticks)
{
	int64_t ns = pending_at_event(thread, clock_ns(CLOCK_MONOTONIC)) -
		     (int64_t)thread->outside_calls_ns;
	if (ns < LEAST_FOR_CALL_NS || leave_ticks <= enter_ticks)
		return;

	int64_t taken_ns = ns_of_ticks(leave_ticks - enter_ticks);
	uint64_t sleeps = count_switches().sleeps;
	bool slept = sleeps != thread->seen.sleeps;

	if (slept && ns > 2 * taken_ns)
		thread->wary_calls = WARY_CALLS;
	/* If much is left over, a further sleep tells what that was. */
	thread->seen.sleeps =
		ns - taken_ns > LEAST_FOR_SAMPLE_NS ? thread->seen.sleeps + slept : sleeps;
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
