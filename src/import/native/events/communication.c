/* Messages, requests, collectives and windows: from a process's own numbers to the trace's. */
#include "import/native/events/event_stream.h"

enum {
	REQUEST_NUMBER_BITS = 40
};

/* NULL if its definition is lost. */
static ALWAYS_INLINE const struct membership *group_of(struct event_stream *stream, uint64_t number)
{
	if (unlikely(number != stream->group_number || !stream->membership)) {
		stream->membership = process_membership(stream->thread->process, number);
		stream->group_number = number;
	}
	return stream->membership;
}

/* `peer` is as records have it: a rank in the group plus 1. */
static ALWAYS_INLINE uint32_t world_rank(const struct membership *membership, uint64_t peer)
{
	return peer - 1 < membership->peer_count ? membership->peers[peer - 1] : ANY_PEER;
}

/* `envelope` is peer, tag and bytes. */
static ALWAYS_INLINE struct event *emit_message(struct event_stream *stream, enum event_kind kind,
						uint64_t group, const uint64_t *envelope,
						uint64_t request)
{
	const struct membership *membership = group_of(stream, group);
	if (unlikely(!membership))
		return NULL;

	/* A matched probe posts its receive once it has found the message. */
	bool is_late = kind == EVENT_RECEIVE || kind == EVENT_PROBE ||
		       (kind == EVENT_RECEIVE_POST && unlikely(stream->completions.count));
	struct event *event = is_late ? emit_on_leaving(stream, kind) : emit(stream, kind);
	event->group = membership->group;
	event->message.peer = world_rank(membership, envelope[0]);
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

	/* Analysis joins the ranks in MPI_Init and MPI_Finalize by those calls' roles. */
	if (!membership || field[1] >= COLLECTIVE_KIND_COUNT || field[1] == COLLECTIVE_INIT ||
	    field[1] == COLLECTIVE_FINALIZE)
		return false;
	struct event *event =
		kind == EVENT_COLLECTIVE_END ? emit_on_leaving(stream, kind) : emit(stream, kind);
	event->role = field[1];
	event->group = membership->group;
	if (field[1] == COLLECTIVE_NEIGHBOURS)
		event->collective.sources = membership->sources;
	else if (field[2] - 1 == membership->peer_count)
		event->collective.root = stream->thread->process->rank;
	else
		event->collective.root = world_rank(membership, field[2]);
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
static ALWAYS_INLINE bool announce_request(struct event_stream *stream, enum record_kind kind,
					   const uint64_t *field, uint64_t number)
{
	const struct thread *thread = stream->thread;
	uint64_t id = request_id(thread->process, thread->stream->thread, number);
	bool usable;

	if (kind == RECORD_SEND_START)
		usable = emit_send(stream, field, id);
	else if (kind == RECORD_RECEIVE_START)
		usable = emit_message(stream, EVENT_RECEIVE_POST, field[0], field + 1, id);
	else
		usable = emit_collective(stream, EVENT_COLLECTIVE_BEGIN, field, id);
	return usable && !map_find(&thread->process->handed_over, thread->stream->thread, number);
}

static void set_aside(struct event_stream *stream, const struct request *request)
{
	*map_slot(&stream->older_indices, 0, request->number) = stream->older.count;
	vector_push(&stream->older, *request);
}

static ALWAYS_INLINE void start_request(struct event_stream *stream, enum record_kind kind,
					const uint64_t *field)
{
	uint64_t number = ++stream->latest_request;
	struct request *entry = &stream->recent[number % RECENT_REQUESTS];

	if (!announce_request(stream, kind, field, number))
		return;
	if (unlikely(entry->number))
		set_aside(stream, entry);
	request_set(entry, number, kind, field);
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

static ALWAYS_INLINE void end_request(struct event_stream *stream, enum record_kind kind,
				      const uint64_t *field)
{
	struct request request = take_request(stream, field[0], field[1]);

	if (unlikely(!request.number))
		return;
	uint64_t id = request_id(stream->thread->process,
				 field[1] ? field[1] - 1 : stream->thread->stream->thread,
				 request.number);
	bool received = kind == RECORD_RECEIVE_DONE;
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

static void emit_access(struct event_stream *stream, const uint64_t *field,
			enum window_access access, uint64_t bytes)
{
	const struct membership *window = group_of(stream, field[0]);
	uint32_t peer = window ? world_rank(window, field[1]) : ANY_PEER;

	if (peer == ANY_PEER)
		return;
	struct event *event = emit(stream, EVENT_WINDOW_ACCESS);
	event->role = access;
	event->group = window->group;
	event->message.peer = peer;
	event->message.bytes = bytes;
}

static void emit_epoch(struct event_stream *stream, const uint64_t *field)
{
	static const uint8_t epochs[] = {
		[WINDOW_POST] = EPOCH_POST,
		[WINDOW_START] = EPOCH_START,
		[WINDOW_COMPLETE] = EPOCH_COMPLETE,
		[WINDOW_WAIT] = EPOCH_WAIT,
		[WINDOW_LOCK_EXCLUSIVE] = EPOCH_LOCK_EXCLUSIVE,
		[WINDOW_LOCK_SHARED] = EPOCH_LOCK_SHARED,
		[WINDOW_UNLOCK] = EPOCH_UNLOCK,
		[WINDOW_FLUSH] = EPOCH_FLUSH,
	};
	const struct membership *window = group_of(stream, field[0]);

	if (!window || field[1] >= COUNT_OF(epochs))
		return;
	bool names_group = field[1] <= WINDOW_WAIT;
	const struct membership *partners = names_group ? group_of(stream, field[2]) : NULL;
	struct event *event = emit(stream, EVENT_WINDOW_EPOCH);
	event->role = epochs[field[1]];
	event->group = window->group;
	event->epoch.target = names_group ? ANY_PEER : world_rank(window, field[2]);
	event->epoch.partners = partners ? partners->group : NO_GROUP;
}

static void translate_rare(struct event_stream *stream, enum record_kind kind,
			   const uint64_t *field)
{
	switch (kind) {
	case RECORD_PROBE:
		emit_message(stream, EVENT_PROBE, field[0], field + 1, 0);
		break;
	case RECORD_COLLECTIVE:
		if (emit_collective(stream, EVENT_COLLECTIVE_BEGIN, field, 0))
			emit_collective(stream, EVENT_COLLECTIVE_END, field, 0);
		break;
	case RECORD_TRANSFER:
		if (field[2] || !field[3])
			emit_access(stream, field, ACCESS_PUT, field[2]);
		if (field[3])
			emit_access(stream, field, ACCESS_GET, field[3]);
		break;
	case RECORD_WINDOW_STEP:
		emit_epoch(stream, field);
		break;
	case RECORD_FILE_ACCESS:
		emit_on_leaving(stream, EVENT_FILE_ACCESS)->file =
			(struct file_access){ field[0], field[1] };
		break;
	default:
		break;
	}
}

void translate_communication(struct event_stream *stream, enum record_kind kind,
			     const uint64_t *field)
{
	if (starts_request(kind))
		start_request(stream, kind, field);
	else if (kind == RECORD_REQUEST_DONE || kind == RECORD_RECEIVE_DONE)
		end_request(stream, kind, field);
	else if (kind == RECORD_SEND)
		emit_send(stream, field, 0);
	else if (kind == RECORD_RECEIVE)
		emit_message(stream, EVENT_RECEIVE, field[0], field + 1, 0);
	else
		translate_rare(stream, kind, field);
}
