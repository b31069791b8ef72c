/* A location's events while they are decoded. */
#pragma once

#include "import/native/experiment.h"

enum {
	RECENT_REQUESTS = 32
};

typedef VECTOR(struct event) event_list;

/* A wait, task or team that a thread is in. */
struct open_span {
	const struct path_target *place;
	uint64_t object;
	bool waits, is_team, is_master;
};

struct event_stream {
	struct event *out, *out_end; /* the caller's room */
	uint64_t now;
	const struct thread *thread;
	struct thread *const *next_thread, *const *threads_end;
	struct tick_clock clock;
	const struct tree *tree;

	uint32_t depth;		/* of open calls */
	node_id call_node;	/* of the innermost one */
	node_id last_sampled;	/* outside calls */
	event_list completions; /* these wait for their call to end, as they happen then */
	event_list overflow;	/* what found no room */
	size_t overflow_delivered;

	VECTOR(struct open_span) spans;
	uint64_t span_count, vain_spans_passed;
	const struct path_target *sleep; /* the open wait, if it is a mere sleep */
	bool lacks_spans;		 /* records were lost, or the trace budget is spent */
	VECTOR(const struct path_target *) regions; /* that are open in a trace */
	node_id timed_region;			    /* that was last said to run */
	node_id stepped_into;			    /* by the latest step of a trace */
	uint64_t records, lap_end; /* so far, and at the latest that said who had the time */

	uint64_t group_number; /* the latest one that was looked up */
	const struct membership *membership;

	uint64_t latest_request;
	struct request recent[RECENT_REQUESTS]; /* by number */
	VECTOR(struct request) older;		/* still open when their entry was needed */
	struct map older_indices;		/* (0, number) -> index */

	size_t works_done; /* of a device's queue */
	struct stream_reader reader;
};

static ALWAYS_INLINE struct event *emit(struct event_stream *stream, enum event_kind kind)
{
	struct event *event = likely(stream->out < stream->out_end)
				      ? stream->out++
				      : vector_append(&stream->overflow);

	*event = (struct event){ .ticks = stream->now, .kind = kind };
	return event;
}

static ALWAYS_INLINE struct event *emit_on_leaving(struct event_stream *stream,
						   enum event_kind kind)
{
	struct event *event = vector_append(&stream->completions);

	*event = (struct event){ .kind = kind };
	return event;
}

static inline void emit_sample(struct event_stream *stream, node_id node, enum sample_role role,
			       uint64_t ns)
{
	struct event *event = emit(stream, EVENT_SAMPLE);

	event->node = node;
	event->role = role;
	event->sample.cpu_ns = ns;
}

static inline void emit_count(struct event_stream *stream, node_id node, metric_id metric,
			      uint64_t amount)
{
	struct event *event = emit(stream, EVENT_COUNT);

	event->node = node;
	event->count.metric = metric;
	event->count.amount = amount;
}

/* Where a sample or time off the CPU at `place` belongs just now. */
static inline node_id sampled_node(const struct event_stream *stream,
				   const struct path_target *place)
{
	return place == stream->sleep ? place->sleep_node : place->node;
}

/* Takes the records from RECORD_SEND to RECORD_FILE_ACCESS, and ignores any other. */
void translate_communication(struct event_stream *stream, enum record_kind kind,
			     const uint64_t *field);
