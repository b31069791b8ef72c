#include "runtime/core/waits.h"

/* Adds to the sums between `first` and `end`, and returns their new end. */
static struct span_sum *add_sum(struct span_sum *first, struct span_sum *end, struct span_sum added)
{
	for (struct span_sum *sum = first; sum < end; sum++)
		if (sum->path == added.path) {
			sum->count += added.count;
			sum->ticks += added.ticks;
			return end;
		}
	*end = added;
	return end + 1;
}

void span_sum_up(struct thread *thread, uint64_t ticks)
{
	struct spans *spans = &thread->spans;
	const struct span *span = thread->span--;
	struct span_sum *first = spans->sums, *end = first + span->first_sum;

	if (--spans->unwritten) {
		first += thread->span->first_sum;
		thread->span->inner_ticks += ticks + span->inner_ticks;
	} else if (thread->writer.fold_count) {
		/* A lock around a poll must not end the run of polls. */
		poll_failed(thread, span->path, spans->last_ticks - ticks, spans->last_ticks);
		return;
	} else if (first == end) {
		spans->first_sum_ticks = span->begin_ticks;
	}
	for (size_t i = span->first_sum; i < spans->sum_count; i++)
		end = add_sum(first, end, spans->sums[i]);
	end = add_sum(first, end,
		      (struct span_sum){ span->path, span->kind != SPAN_RESUMED_TASK, ticks });
	spans->sum_count = end - spans->sums;
}

void record_signal(struct thread *thread, const struct path_name *name, uint64_t object,
		   uint64_t ticks)
{
	uint32_t path = CALL_PATH(thread, name);

	record(thread, RECORD_SIGNAL, FIELDS(ticks, path, object, name->role - PATH_HANDOVER));
}

void record_signal_sparingly(struct thread *thread, const struct path_name *name, uint64_t object,
			     uint64_t ticks)
{
	_Atomic uint64_t *latest = &meeting_of(object)->signal_ticks;

	if (ticks - atomic_load_explicit(latest, memory_order_relaxed) < BRIEF_TICKS)
		return;
	atomic_store_explicit(latest, ticks, memory_order_relaxed);
	record_signal(thread, name, object, ticks);
}
