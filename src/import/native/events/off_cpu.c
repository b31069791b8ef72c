#include "import/native/events/off_cpu.h"

#include <math.h>

/*
 * A thread that wakes and then waits for a core cannot tell that from its sleep. The kernel's total
 * says how much of that there was, though not where. Every wake-up is taken to wait equally long,
 * except that a short sleep cannot have waited longer than it lasted.
 */
static double wake_up_us(const struct sleep_class *sleeps, double total_us)
{
	double count = 0;

	for (size_t i = 0; i < SLEEP_CLASS_COUNT; i++)
		count += sleeps[i].count;
	for (const struct sleep_class *class = sleeps; class < sleeps + SLEEP_CLASS_COUNT;
	     class ++) {
		if (class->count > 0 && class->total_us / class->count * count >= total_us)
			return total_us / count;
		total_us -= class->total_us;
		count -= class->count;
	}
	return INFINITY;
}

static void take_scheduling(struct thread *thread, const uint64_t *field)
{
	uint64_t unexplained_us = field[2] - MIN(thread->runnable_us, field[2]);
	double ns = 1000 * wake_up_us(thread->sleeps, (double)unexplained_us);

	thread->wake_up_ns = ns > 0 ? (uint64_t)MIN(ns, (double)(UINT64_C(1) << 62)) : 0;
	thread->core_count = field[3];
	thread->core_set = field[4];
}

/* Had it woken, it would have recorded something later. */
static void take_sleep(struct thread *thread, const uint64_t *field)
{
	if (thread->ended || field[3] < thread->last_ticks)
		return;
	thread->last_sleep_path = thread_path_index(thread, field[2]);
	thread->last_sleep_ticks = field[3];
	thread->paths.items[thread->last_sleep_path].used = true;
}

void match_observations(struct experiment *experiment)
{
	vector_each(collector, &experiment->collectors) {
		scoped(map_release) struct map indices = { 0 };

		vector_each(thread, &collector->threads)
			*map_slot(&indices, thread->stream->process, thread->stream->thread) =
				thread - collector->threads.items;
		vector_each(record, &collector->own.kept) {
			const uint64_t *index =
				map_find(&indices, (uint32_t)record->field[0], record->field[1]);
			if (index && record->kind == RECORD_SCHEDULING)
				take_scheduling(&collector->threads.items[*index], record->field);
			else if (index && record->kind == RECORD_ASLEEP)
				take_sleep(&collector->threads.items[*index], record->field);
		}
	}
}

static void emit_time(struct event_stream *stream, node_id node, enum sample_role role, uint64_t ns)
{
	if (ns)
		emit_sample(stream, node, role, ns);
}

void emit_off_cpu(struct event_stream *stream, node_id node, uint64_t blocked_ns,
		  uint64_t runnable_ns)
{
	uint64_t lifetime_ns = stream->thread->end_ns - stream->thread->begin_ns;

	blocked_ns = MIN(blocked_ns, lifetime_ns);
	uint64_t queued_ns = MIN(stream->thread->wake_up_ns, blocked_ns);
	emit_time(stream, node, SAMPLE_BLOCKED, blocked_ns - queued_ns);
	emit_time(stream, node, SAMPLE_RUNNABLE, MIN(runnable_ns, lifetime_ns) + queued_ns);
}

void emit_last_sleep(struct event_stream *stream)
{
	const struct thread *thread = stream->thread;
	uint64_t since_ns =
		MAX(tick_clock_ns(&stream->clock, thread->last_sleep_ticks), thread->begin_ns);

	if (thread_never_woke(thread) && since_ns < thread->end_ns)
		emit_time(stream, sampled_node(stream, &thread->targets[thread->last_sleep_path]),
			  SAMPLE_BLOCKED, thread->end_ns - since_ns);
}
