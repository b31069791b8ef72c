/* Turns the records of a location's threads into events. */
#include "import/native/experiment.h"

enum {
	RECENT_REQUESTS = 32,
	REQUEST_NUMBER_BITS = 40,
};

typedef VECTOR(struct event) event_list;

struct event_stream {
	struct event *out, *out_end; /* the caller's room */
	uint64_t now;
	const struct thread *thread;
	struct thread *const *next_thread, *const *threads_end;
	struct tick_clock clock;

	uint32_t depth;		/* of open calls */
	node_id call_node;	/* of the innermost one */
	node_id last_sampled;	/* outside calls */
	event_list completions; /* these wait for their call to end, as they happen then */
	event_list overflow;	/* what found no room */
	size_t overflow_delivered;

	uint64_t group_number; /* the latest one that was looked up */
	const struct membership *membership;

	uint64_t latest_request;
	struct request recent[RECENT_REQUESTS]; /* by number */
	VECTOR(struct request) older;		/* still open when their entry was needed */
	struct map older_indices;		/* (0, number) -> index */

	struct stream_reader reader;
};

static ALWAYS_INLINE struct event *append(event_list *list)
{
	vector_reserve(list, list->count + 1);
	return &list->items[list->count++];
}

static ALWAYS_INLINE struct event *emit(struct event_stream *stream, enum event_kind kind)
{
	struct event *event =
		likely(stream->out < stream->out_end) ? stream->out++ : append(&stream->overflow);

	*event = (struct event){ .ticks = stream->now, .kind = kind };
	return event;
}

static ALWAYS_INLINE struct event *emit_on_leaving(struct event_stream *stream,
						   enum event_kind kind)
{
	struct event *event = append(&stream->completions);

	*event = (struct event){ .kind = kind };
	return event;
}

static ALWAYS_INLINE void advance_to(struct event_stream *stream, uint64_t ticks)
{
	uint64_t ns = tick_clock_ns(&stream->clock, ticks);
	stream->now = MAX(stream->now, MIN(ns, stream->thread->end_ns));
}

static ALWAYS_INLINE const struct path_target *target(const struct event_stream *stream,
						      uint64_t path)
{
	return &stream->thread->targets[thread_path_index(stream->thread, path)];
}

static ALWAYS_INLINE void emit_completions(struct event_stream *stream)
{
	for (size_t i = 0; i < stream->completions.count; i++) {
		struct event *event = emit(stream, EVENT_LEAVE);
		*event = stream->completions.items[i];
		event->ticks = stream->now;
	}
	stream->completions.count = 0;
}

static ALWAYS_INLINE void enter(struct event_stream *stream, const struct path_target *call)
{
	emit_completions(stream);

	struct event *event = emit(stream, EVENT_ENTER);
	event->node = stream->call_node = call->node;
	event->role = call->call_role;
	stream->depth++;
}

static ALWAYS_INLINE void leave(struct event_stream *stream)
{
	if (unlikely(!stream->depth))
		return;
	emit_completions(stream);
	emit(stream, EVENT_LEAVE);
	stream->depth--;
}

static void leave_all(struct event_stream *stream)
{
	while (stream->depth)
		leave(stream);
}

/*
 * The group of a message or collective, or NULL if the record cannot be used. Partners are matched
 * by counting, so after a gap a record would meet the wrong one.
 */
static ALWAYS_INLINE const struct membership *group_of(struct event_stream *stream, uint64_t number)
{
	if (unlikely(number != stream->group_number || !stream->membership)) {
		const struct process *process = stream->thread->process;
		const uint64_t *slot = map_find(&process->group_slots, 0, number);
		stream->membership = slot ? &process->memberships.items[*slot] : NULL;
		stream->group_number = number;
	}
	return likely(stream->depth && !stream->reader.gaps) ? stream->membership : NULL;
}

/* `peer` is as records have it: a rank in the group plus 1. */
static ALWAYS_INLINE uint32_t world_rank(const struct membership *membership, uint64_t peer)
{
	return peer - 1 < membership->peer_count ? membership->peers[peer - 1] : ANY_PEER;
}

/* `envelope` is peer, tag and bytes. Only a posted receive may lack its peer. */
static ALWAYS_INLINE struct event *emit_message(struct event_stream *stream, enum event_kind kind,
						uint64_t group, const uint64_t *envelope,
						uint64_t request)
{
	const struct membership *membership = group_of(stream, group);
	if (unlikely(!membership))
		return NULL;
	uint32_t peer = world_rank(membership, envelope[0]);
	if (unlikely(peer == ANY_PEER) && (kind != EVENT_RECEIVE_POST || envelope[0]))
		return NULL;

	struct event *event = kind == EVENT_RECEIVE || kind == EVENT_PROBE
				      ? emit_on_leaving(stream, kind)
				      : emit(stream, kind);
	event->group = membership->group;
	event->message.peer = peer;
	event->message.tag = envelope[1] - 1;
	event->message.bytes = envelope[2];
	event->message.request = request;
	return event;
}

static ALWAYS_INLINE bool emit_send(struct event_stream *stream, const uint64_t *field,
				    uint64_t request)
{
	struct event *event = emit_message(stream, EVENT_SEND, field[0], field + 1, request);

	if (event)
		event->role = field[4] <= SEND_READY ? field[4] : SEND_STANDARD;
	return event;
}

static bool emit_collective(struct event_stream *stream, enum event_kind kind,
			    const uint64_t *field, uint64_t request)
{
	const struct membership *membership = group_of(stream, field[0]);

	if (!membership || field[1] >= COLLECTIVE_KIND_COUNT)
		return false;
	struct event *event =
		kind == EVENT_COLLECTIVE_END ? emit_on_leaving(stream, kind) : emit(stream, kind);
	event->role = field[1];
	event->group = membership->group;
	event->collective.root =
		field[1] == COLLECTIVE_NEIGHBOURS ? NO_GROUP : world_rank(membership, field[2]);
	event->collective.sent = field[3];
	event->collective.received = field[4];
	event->collective.request = request;
	return true;
}

static ALWAYS_INLINE uint64_t request_id(const struct process *process, uint64_t thread,
					 uint64_t number)
{
	return (process->request_space + thread) << REQUEST_NUMBER_BITS ^ number;
}

/* Returns false if the request needs no memory here, since it is unusable or ends elsewhere. */
static ALWAYS_INLINE bool announce_request(struct event_stream *stream, const struct record *record,
					   uint64_t number)
{
	const struct thread *thread = stream->thread;
	uint64_t id = request_id(thread->process, thread->stream->thread, number);
	bool usable;

	if (record->kind == RECORD_SEND_START)
		usable = emit_send(stream, record->field, id);
	else if (record->kind == RECORD_RECEIVE_START)
		usable = emit_message(stream, EVENT_RECEIVE_POST, record->field[0],
				      record->field + 1, id);
	else
		usable = emit_collective(stream, EVENT_COLLECTIVE_BEGIN, record->field, id);
	return usable && !map_find(&thread->process->handed_over, thread->stream->thread, number);
}

static void set_aside(struct event_stream *stream, const struct request *request)
{
	*map_slot(&stream->older_indices, 0, request->number) = stream->older.count;
	vector_push(&stream->older, *request);
}

static ALWAYS_INLINE void start_request(struct event_stream *stream, const struct record *record)
{
	uint64_t number = ++stream->latest_request;
	struct request *entry = &stream->recent[number % RECENT_REQUESTS];

	if (!announce_request(stream, record, number))
		return;
	if (unlikely(entry->number))
		set_aside(stream, entry);
	request_set(entry, number, record);
}

/* An unknown request has the number 0. */
static struct request take_older(struct event_stream *stream, uint64_t number)
{
	const uint64_t *slot = map_find(&stream->older_indices, 0, number);
	if (!slot)
		return (struct request){ 0 };

	size_t index = *slot;
	struct request request = stream->older.items[index];
	stream->older.items[index] = stream->older.items[--stream->older.count];
	*map_slot(&stream->older_indices, 0, stream->older.items[index].number) = index;
	map_remove(&stream->older_indices, 0, number);
	return request;
}

static ALWAYS_INLINE struct request take_request(struct event_stream *stream, uint64_t age,
						 uint64_t owner)
{
	if (unlikely(owner)) {
		const struct process *process = stream->thread->process;
		const uint64_t *index = map_find(&process->handed_over, (uint32_t)(owner - 1), age);
		return index ? process->handed_over_requests.items[*index] : (struct request){ 0 };
	}

	uint64_t number = stream->latest_request - age;
	struct request *entry = &stream->recent[number % RECENT_REQUESTS];
	if (unlikely(entry->number != number))
		return take_older(stream, number);
	struct request request = *entry;
	entry->number = 0;
	return request;
}

static ALWAYS_INLINE void end_request(struct event_stream *stream, const struct record *record)
{
	const uint64_t *field = record->field;
	struct request request = take_request(stream, field[0], field[1]);

	if (unlikely(!request.number || !stream->depth || stream->reader.gaps))
		return;
	uint64_t id = request_id(stream->thread->process,
				 field[1] ? field[1] - 1 : stream->thread->stream->thread,
				 request.number);
	bool received = record->kind == RECORD_RECEIVE_DONE;
	uint64_t how = received ? REQUEST_COMPLETED : field[2];

	if (how == REQUEST_COMPLETED && request.kind == RECORD_SEND_START) {
		emit_on_leaving(stream, EVENT_SEND_DONE)->message.request = id;
	} else if (how == REQUEST_COMPLETED && request.kind == RECORD_COLLECTIVE_START) {
		uint64_t start[COUNT_OF(request.field)];
		memcpy(start, request.field, sizeof start);
		emit_collective(stream, EVENT_COLLECTIVE_END, start, id);
	} else if (!received ||
		   !emit_message(stream, EVENT_RECEIVE, request.field[0], field + 2, id)) {
		struct event *event = emit_on_leaving(stream, EVENT_REQUEST_DROP);
		event->role = how == REQUEST_CANCELLED ? REQUEST_CANCELLED : REQUEST_FREED;
		event->message.request = id;
	}
}

static void emit_sample(struct event_stream *stream, node_id node, uint64_t cpu_us,
			enum sample_role role)
{
	struct event *event = emit(stream, EVENT_SAMPLE);

	event->node = node;
	event->role = role;
	event->sample.cpu_ns = cpu_us * 1000;
}

static void take_sample(struct event_stream *stream, const struct path_target *place,
			uint64_t cpu_us)
{
	emit_sample(stream, place->node, cpu_us, place->sample_role);
	if (!stream->depth && place->is_code)
		stream->last_sampled = place->node;
}

static void emit_polls(struct event_stream *stream, const uint64_t *field)
{
	struct event *event = emit(stream, EVENT_POLLS);
	uint64_t span = tick_clock_span(&stream->clock, field[4]);

	span = MIN(span, stream->now - stream->thread->begin_ns);
	event->node = target(stream, field[1])->node;
	event->polls.count = field[2];
	event->polls.inside_ticks = MIN(tick_clock_span(&stream->clock, field[3]), span);
	event->polls.first_ticks = stream->now - span;
}

/* A block says which call is open, in case the records that told are lost. */
static void resume(struct event_stream *stream, uint64_t ticks, const uint64_t *field)
{
	const struct path_target *open = field[2] ? target(stream, field[2]) : NULL;

	stream->latest_request = field[1];
	if (!stream->reader.gaps)
		return;
	if (!open || open->node != stream->call_node)
		leave_all(stream);
	advance_to(stream, ticks);
	if (open && !stream->depth)
		enter(stream, open);
}

static void translate_rare(struct event_stream *stream, enum record_kind kind, uint64_t ticks,
			   const uint64_t *field)
{
	switch (kind) {
	case RECORD_SAMPLE:
		advance_to(stream, ticks);
		take_sample(stream, target(stream, field[0]), field[1]);
		break;
	case RECORD_POLLS:
		advance_to(stream, ticks);
		emit_polls(stream, field);
		break;
	case RECORD_PROBE:
		emit_message(stream, EVENT_PROBE, field[0], field + 1, 0);
		break;
	case RECORD_COLLECTIVE:
		if (emit_collective(stream, EVENT_COLLECTIVE_BEGIN, field, 0))
			emit_collective(stream, EVENT_COLLECTIVE_END, field, 0);
		break;
	case RECORD_RESUME:
		resume(stream, ticks, field);
		break;
	case RECORD_THREAD_END:
		advance_to(stream, ticks);
		if (field[1])
			emit_sample(stream,
				    stream->depth ? stream->call_node : stream->last_sampled,
				    field[1], SAMPLE_REMAINDER);
		break;
	default:
		break;
	}
}

static ALWAYS_INLINE void translate(struct event_stream *stream, const struct record *record)
{
	const uint64_t *field = record->field;

	if (record->kind == RECORD_ENTER) {
		advance_to(stream, record->ticks);
		enter(stream, target(stream, field[0]));
	} else if (record->kind == RECORD_LEAVE) {
		advance_to(stream, record->ticks);
		leave(stream);
	} else if (starts_request(record->kind)) {
		start_request(stream, record);
	} else if (record->kind == RECORD_REQUEST_DONE || record->kind == RECORD_RECEIVE_DONE) {
		end_request(stream, record);
	} else if (record->kind == RECORD_SEND) {
		emit_send(stream, field, 0);
	} else if (record->kind == RECORD_RECEIVE) {
		emit_message(stream, EVENT_RECEIVE, field[0], field + 1, 0);
	} else {
		translate_rare(stream, record->kind, record->ticks, field);
	}
}

static void begin_thread(struct event_stream *stream)
{
	const struct thread *thread = stream->thread = *stream->next_thread++;
	const struct collector *collector = thread->process->collector;

	stream->clock = collector->clock;
	stream->now = thread->begin_ns;
	stream->last_sampled = thread->unsampled_node;
	stream->membership = NULL;
	stream->latest_request = 0;
	stream->older.count = 0;
	map_release(&stream->older_indices);
	memset(stream->recent, 0, sizeof stream->recent);
	stream_reader_start(&stream->reader, &collector->file, thread->stream);
}

/* A call that never returned is left as the thread ends, and has completed nothing. */
static void end_thread(struct event_stream *stream)
{
	stream->now = stream->thread->end_ns;
	stream->completions.count = 0;
	leave_all(stream);
	stream->thread = NULL;
	if (stream->next_thread < stream->threads_end)
		begin_thread(stream);
}

static void deliver_overflow(struct event_stream *stream)
{
	while (stream->overflow_delivered < stream->overflow.count && stream->out < stream->out_end)
		*stream->out++ = stream->overflow.items[stream->overflow_delivered++];
	if (stream->overflow_delivered == stream->overflow.count)
		stream->overflow_delivered = stream->overflow.count = 0;
}

static size_t read_events(struct event_stream *stream, struct event *events, size_t capacity)
{
	struct record record;

	stream->out = events;
	stream->out_end = events + capacity;
	deliver_overflow(stream);
	while (stream->out < stream->out_end && stream->thread) {
		if (likely(stream_reader_next(&stream->reader, &record)))
			translate(stream, &record);
		else
			end_thread(stream);
	}
	return stream->out - events;
}

static struct event_stream *open_events(struct trace *trace, location_id location)
{
	const struct thread_run *run =
		&((struct experiment *)trace->importer)->runs.items[location];
	struct event_stream *stream = allocate(1, sizeof *stream);

	stream->next_thread = run->threads;
	stream->threads_end = run->threads + run->count;
	begin_thread(stream);
	return stream;
}

static void close_events(struct event_stream *stream)
{
	vector_release(&stream->completions);
	vector_release(&stream->overflow);
	vector_release(&stream->older);
	map_release(&stream->older_indices);
	free(stream);
}

void provide_streams(struct trace *trace)
{
	trace->open = open_events;
	trace->read = read_events;
	trace->close = close_events;
}
