#include "runtime/signal/writer.h"

#include <string.h>

#include "runtime/signal/blocks.h"

/* Open folds must still fit when a block is found to be full. */
enum {
	BLOCK_RESERVE = (POLL_FOLD_COUNT + 2) * RECORD_SIZE_LIMIT,
	NOTABLE_OWN_TICKS = 1000
};

/* Where stopped threads write. Nobody reads it. */
static struct block_slot waste_slot;
static uint8_t waste_block[BLOCK_SIZE_BYTES];

static void append(struct writer *writer, enum record_kind kind, struct record_fields fields,
		   const void *blob, size_t size)
{
	writer->at = encode_record(writer->at, &writer->history, kind, fields, blob, size);
}

static void write_folds(struct writer *writer)
{
	uint64_t end = MAX(writer->last_poll_ticks, writer->history.ticks);

	for (const struct poll_fold *fold = writer->folds;
	     fold < writer->folds + writer->fold_count; fold++)
		append(writer, RECORD_POLLS,
		       FIELDS(end, fold->path, fold->count, fold->inside_ticks,
			      end - MIN(fold->first_ticks, end)),
		       NULL, 0);
	writer->fold_count = 0;
}

static void seal(struct thread *thread)
{
	if (!thread->writer.slot || thread->stopped)
		return;
	writer_commit(thread);
	block_seal(thread->writer.slot);
}

void writer_abandon(struct thread *thread)
{
	thread->writer.limit = NULL;
	thread->stopped = true;
	thread->writer.slot = &waste_slot;
	thread->writer.block = thread->writer.at = waste_block;
}

static void open_block(struct thread *thread, uint64_t progress_ticks)
{
	struct writer *writer = &thread->writer;
	struct block_slot *slot = writer->slot;
	uint64_t ticks = writer->history.ticks;

	slot->pid = process.pid_for_collector;
	slot->tid = process.pid_for_collector ? thread->id : 0;
	slot->summed = writer->summed_blocks += process.hub->budget_spent;
	slot->process = process.number;
	slot->thread = thread->number;
	slot->sequence = writer->sequence++;
	slot->progress_ticks = progress_ticks;
	slot->committed = slot->names_code = slot->blocking_path = 0;
	atomic_store_explicit(&slot->state, BLOCK_OPEN, memory_order_release);

	writer->at = writer->block;
	memset(&writer->history, 0, sizeof writer->history);
	append(writer, RECORD_RESUME,
	       FIELDS(ticks, thread->latest_request, thread->call_path, thread->span->wait_path),
	       NULL, 0);
}

static void change_block(struct thread *thread)
{
	uint64_t start = ticks_now();
	uint64_t progress_ticks = thread->writer.slot ? thread->writer.slot->progress_ticks : 0;

	seal(thread);
	if (thread->stopped || !block_claim(&thread->writer.slot, &thread->writer.block)) {
		writer_abandon(thread);
		return;
	}
	open_block(thread, progress_ticks);

	/* The caller may hold an earlier time yet to be written, so the clock must not move. */
	uint64_t taken = ticks_now() - start;
	if (taken > NOTABLE_OWN_TICKS && thread->writer.sequence > 1)
		append(&thread->writer, RECORD_OWN_TIME, FIELDS(0, taken), NULL, 0);
}

static bool lacks_room(const struct writer *writer, size_t blob_size)
{
	return !writer->block ||
	       (size_t)(writer->at - writer->block) + blob_size >= BLOCK_SIZE_BYTES - BLOCK_RESERVE;
}

/* Past the trace budget, samples alone share the time out. */
static void write_lap(struct thread *thread, uint32_t path, enum lap_kind kind, uint64_t ticks)
{
	if (lacks_room(&thread->writer, 0))
		change_block(thread);
	if (!thread->writer.summed_blocks)
		append(&thread->writer, RECORD_REGION_TIME,
		       FIELDS(thread->stopwatch.since, path, kind, ticks), NULL, 0);
}

static void write_laps(struct thread *thread)
{
	struct stopwatch *watch = &thread->stopwatch;

	watch->is_unwritten = false;
	for (struct lap *lap = take(&watch->laps); lap; lap = lap->next) {
		write_lap(thread, lap->path, LAP_PART, lap->ticks);
		lap->ticks = 0;
	}
	if (watch->running_path)
		write_lap(thread, watch->running_path, LAP_BEGINS, 0);
}

void writer_make_room(struct thread *thread, size_t blob_size)
{
	struct writer *writer = &thread->writer;

	if (thread->stopwatch.is_unwritten)
		write_laps(thread);
	write_folds(writer);
	if (thread->spans.unwritten || thread->spans.sum_count)
		spans_write(thread);
	if (lacks_room(writer, blob_size))
		change_block(thread);
	writer->limit = writer->block + BLOCK_SIZE_BYTES - BLOCK_RESERVE;
}

void writer_flush(struct thread *thread)
{
	writer_commit(thread);
	if (!thread->stopped)
		blocks_flush();
}

void writer_close(struct thread *thread)
{
	write_folds(&thread->writer);
	seal(thread);
	writer_abandon(thread);
}

void writer_reopen(struct thread *thread)
{
	thread->stopped = false;
	thread->writer.slot = NULL;
	change_block(thread);
}

void record_with_blob(struct thread *thread, enum record_kind kind, struct record_fields fields,
		      const void *blob, size_t size)
{
	size = MIN(size, RECORD_BLOB_LIMIT);
	writer_make_room(thread, size);
	append(&thread->writer, kind, fields, blob, size);
}

void record_with_text(struct thread *thread, enum record_kind kind, struct record_fields fields,
		      const char *text)
{
	record_with_blob(thread, kind, fields, text, strlen(text));
}
