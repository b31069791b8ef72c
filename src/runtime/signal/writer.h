/*
 * Appending records to a thread's stream. Only that thread may, while it is busy or in the sample
 * handler. Nothing here fails or changes errno: without a collector, records go nowhere.
 */
#pragma once

#include "runtime/signal/state.h"

/* Writes the polls and spans held back, and leaves room for a record with `blob_size` bytes. */
void writer_make_room(struct thread *thread, size_t blob_size);

/* Waits briefly until all is in the file, for a process whose collector is about to be killed. */
void writer_flush(struct thread *thread);

/* Hands the last block to the collector. */
void writer_close(struct thread *thread);

/* Goes on after writer_close(), in a new block. */
void writer_reopen(struct thread *thread);

/* Sends all further records nowhere, and leaves the current block as it is. */
void writer_abandon(struct thread *thread);

static ALWAYS_INLINE uint8_t *writer_room(struct thread *thread)
{
	if (unlikely((uintptr_t)thread->writer.at >= (uintptr_t)thread->writer.limit))
		writer_make_room(thread, 0);
	return thread->writer.at;
}

/* Lets the collector see all that was written. */
static ALWAYS_INLINE void writer_commit(struct thread *thread)
{
	struct writer *writer = &thread->writer;
	atomic_store_explicit(&writer->slot->committed, writer->at - writer->block,
			      memory_order_release);
}

/* record(thread, RECORD_SEND, FIELDS(group, peer + 1, tag + 1, bytes)) */
static ALWAYS_INLINE void record(struct thread *thread, enum record_kind kind,
				 struct record_fields fields)
{
	uint8_t *at = writer_room(thread);
	thread->writer.at = encode_record(at, &thread->writer.history, kind, fields, NULL, 0);
}

/* Not inlined, for rare records. `blob` may be NULL; past RECORD_BLOB_LIMIT it is cut. */
void record_with_blob(struct thread *thread, enum record_kind kind, struct record_fields fields,
		      const void *blob, size_t size);
void record_with_text(struct thread *thread, enum record_kind kind, struct record_fields fields,
		      const char *text);

/* Tells the user, in the report, what was not measured and why. */
static inline void record_note(struct thread *thread, const char *sentence)
{
	record_with_text(thread, RECORD_NOTE, FIELDS(0), sentence);
}
