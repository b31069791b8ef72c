#include <string.h>

#include "runtime/signal/meetings.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/off_cpu.h"
#include "runtime/signal/writer.h"

void spans_reset(struct thread *thread)
{
	struct spans *spans = &thread->spans;

	if (!spans->stack) {
		spans->stack = spans->first_stack;
		spans->stack_limit = spans->stack + FIRST_SPAN_COUNT;
	}
	thread->span = spans->stack;
	thread->span->kind = SPAN_NONE;
	spans->unwritten = spans->sum_count = spans->naps.ticks = 0;
}

void spans_free(struct thread *thread)
{
	struct spans *spans = &thread->spans;

	if (spans->stack != spans->first_stack)
		pages_free(spans->stack, (spans->stack_limit - spans->stack) * sizeof(struct span));
}

void spans_grow(struct thread *thread)
{
	struct spans *spans = &thread->spans;
	size_t count = spans->stack_limit - spans->stack, capacity = count * 8;
	struct span *stack = pages_allocate(capacity * sizeof *stack);

	if (!stack) {
		record_note(thread, "Memory ran out, so a thread stopped recording.");
		writer_close(thread);
		spans_reset(thread);
		return;
	}
	memcpy(stack, spans->stack, count * sizeof *stack);
	thread->span = stack + (thread->span - spans->stack);
	spans_free(thread);
	spans->stack = stack;
	spans->stack_limit = stack + capacity;
}

void spans_write(struct thread *thread)
{
	struct spans *spans = &thread->spans;
	const struct span *next = thread->span + 1 - spans->unwritten;
	const struct span_sum *sum = spans->sums, *sums_end = sum + spans->sum_count;
	uint64_t first_ticks = spans->first_sum_ticks;

	spans->unwritten = spans->sum_count = 0;
	for (;; next++) {
		bool is_last = next > thread->span;
		uint64_t ticks = is_last ? spans->last_ticks : next->begin_ticks;

		for (; sum < (is_last ? sums_end : spans->sums + next->first_sum); sum++)
			record_with_blob(thread, RECORD_POLLS,
					 FIELDS(ticks, sum->path, sum->count, sum->ticks,
						ticks - MIN(first_ticks, ticks)),
					 NULL, 0);
		if (is_last)
			return;
		record(thread, RECORD_SPAN_BEGIN,
		       FIELDS(ticks, next->path, next->object, next->kind));
		first_ticks = ticks;
	}
}

bool frame_is_abandoned(const struct thread *thread, const uintptr_t *witness, uintptr_t sp)
{
	uintptr_t address = (uintptr_t)witness;

	return sp >= thread->stack_low && sp < thread->stack_high &&
	       (sp >= address || *witness != address);
}

void span_end_if_abandoned(struct thread *thread, uintptr_t sp)
{
	const struct span *span = thread->span;

	if (!span->witness || !frame_is_abandoned(thread, span->witness, sp))
		return;

	uint64_t ticks = thread->spans.last_ticks = ticks_now();
	meeting_leave(span->object);
	off_cpu_end(thread);
	record(thread, RECORD_SPAN_END, FIELDS(ticks, true));
	thread->span--;
}
