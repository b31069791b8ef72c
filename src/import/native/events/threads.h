/* The events of teams, tasks and threads that wait for each other. */
#pragma once

#include "import/native/events/event_stream.h"

/* Takes the RECORD_THREAD_KINDS and RECORD_THREAD_BEGIN, at the stream's time. */
void translate_thread_record(struct event_stream *stream, enum record_kind kind,
			     const uint64_t *field);

/* Takes a RECORD_POLLS, ending at `end_ns`, that sums brief spans. Returns false for any other. */
bool translate_span_sum(struct event_stream *stream, uint64_t end_ns, const uint64_t *field);

/* Enters the wait that the thread never woke from, if it had no time to record that. */
void begin_last_wait(struct event_stream *stream);

/* Ends the open waits and tasks, as the thread ends. */
void end_spans(struct event_stream *stream);

/* The same, and its teams too: no further record will tell of them. */
void abandon_spans(struct event_stream *stream);
