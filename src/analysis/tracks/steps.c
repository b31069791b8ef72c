#include "analysis/tracks/steps.h"

struct open_request {
	struct track *track; /* of the thread that started it */
	uint64_t step;
	node_id node;
	uint32_t send_sum; /* to take a cancelled send back */
	uint64_t bytes;
};

/* One event in its call. */
struct occasion {
	struct step_writer *writer;
	struct track *track;
	struct usage *call;
	const struct event *event;
};

/* Blocking operations all have request 0, so each thread needs a key of its own. */
static uint64_t owner_key(const struct occasion *at, uint64_t request)
{
	return request ? 0 : (uintptr_t)at->track;
}

static ALWAYS_INLINE void open_request(const struct occasion *at, uint64_t request,
				       struct open_request open)
{
	struct step_writer *writer = at->writer;
	size_t index = open_set_add(&writer->open, owner_key(at, request), request);

	vector_extend(&writer->requests, index + 1);
	writer->requests.items[index] = open;
}

/* Its track is NULL if the request's start is not in the trace. */
static ALWAYS_INLINE struct open_request close_request(const struct occasion *at, uint64_t request)
{
	size_t index;

	if (!open_set_take(&at->writer->open, owner_key(at, request), request, &index))
		return (struct open_request){ 0 };
	return at->writer->requests.items[index];
}

/* Ties a STEP_DONE to the request's first step, and returns that step. */
static ALWAYS_INLINE struct step *finish_request(const struct occasion *at,
						 const struct open_request *open)
{
	uint32_t number = ++at->writer->latest_request ?: ++at->writer->latest_request;
	struct spool *steps = &at->track->steps;
	struct step *done = spool_edit(steps, steps->count - 1);

	if (done->kind == STEP_DONE && done->role < REQUESTS_PER_STEP)
		done->requests[done->role++] = number;
	else
		steps_append(at->track, (struct step){ STEP_DONE, 1, .requests = { number } });
	struct step *start = spool_edit(&open->track->steps, open->step);
	start->request = number;
	return start;
}

static ALWAYS_INLINE void set_message(struct step *step, enum step_kind kind, uint8_t flags,
				      const struct event *event)
{
	step->kind = kind;
	step->role = MESSAGE_DATA;
	step->flags = flags;
	step->message.group = event->group;
	step->message.peer = event->message.peer;
	step->message.tag = event->message.tag;
	step->message.ticks = event->ticks;
}

static ALWAYS_INLINE uint64_t append_message(const struct occasion *at, enum step_kind kind,
					     uint8_t flags)
{
	struct step *step = spool_append(&at->track->steps);

	set_message(step, kind, flags, at->event);
	step->request = 0;
	return at->track->steps.count - 1;
}

static void write_send(const struct occasion *at)
{
	const struct event *event = at->event;
	uint64_t bytes = event->message.bytes;
	uint32_t size_bits = bytes ? 64 - __builtin_clzll(bytes) : 0;
	node_id node = at->call->activity;
	uint32_t sum =
		table_index(&at->track->sends, map_pair(node, size_bits), event->message.peer,
			    (struct send_sum){ node, event->message.peer, size_bits });
	uint8_t flags = (event->message.request ? 0 : STEP_BLOCKS) | (bytes ? STEP_SENDS : 0) |
			(event->role == SEND_SYNCHRONOUS ? STEP_SYNCHRONOUS : 0);
	uint64_t step = append_message(at, STEP_SEND, flags);

	at->track->sends.items[sum].messages++;
	at->track->sends.items[sum].bytes += bytes;
	if (event->message.request)
		open_request(at, event->message.request,
			     (struct open_request){ at->track, step, node, sum, bytes });
}

static void write_send_done(const struct occasion *at)
{
	struct open_request open = close_request(at, at->event->message.request);

	if (open.track)
		finish_request(at, &open);
}

/* A receive that never completes still takes a message, if we can tell which. */
static void write_post(const struct occasion *at)
{
	const struct event *event = at->event;
	bool definite = event->message.peer != ANY_PEER && event->message.tag != ANY_TAG;
	uint64_t step = append_message(at, definite ? STEP_POST : STEP_NOTHING, 0);

	open_request(at, event->message.request, (struct open_request){ at->track, step });
}

static void name_silent_probe(const struct occasion *at)
{
	struct spool *steps = &at->track->steps;
	uint64_t before_call = steps->count - 2;

	if (steps->count > 2 &&
	    ((const struct step *)spool_read(steps, before_call))->flags & STEP_AWAITS_RECEIVE)
		set_message(spool_edit(steps, before_call), STEP_PROBE, STEP_BLOCKS, at->event);
}

static void write_receive(const struct occasion *at)
{
	const struct event *event = at->event;
	struct open_request open = { 0 };

	at->call->received_bytes += event->message.bytes;
	at->call->receives[!event->message.bytes]++;
	if (event->message.request)
		open = close_request(at, event->message.request);
	if (open.track) {
		set_message(finish_request(at, &open), STEP_POST, STEP_RECEIVES, event);
	} else {
		name_silent_probe(at);
		append_message(at, STEP_POST, STEP_RECEIVES | STEP_BLOCKS);
	}
}

static void write_drop(const struct occasion *at)
{
	struct open_request open = close_request(at, at->event->message.request);

	if (!open.track || at->event->role != REQUEST_CANCELLED)
		return;
	struct step *start = spool_edit(&open.track->steps, open.step);
	if (start->kind == STEP_SEND) {
		open.track->sends.items[open.send_sum].messages--;
		open.track->sends.items[open.send_sum].bytes -= open.bytes;
	}
	start->kind = STEP_NOTHING;
}

static void write_probe(const struct occasion *at)
{
	append_message(at, STEP_PROBE, STEP_BLOCKS);
}

static struct open_request begin_collective(const struct occasion *at)
{
	steps_append(at->track,
		     (struct step){ STEP_NOTHING, .collective.begin = at->event->ticks });
	return (struct open_request){ at->track, at->track->steps.count - 1, at->call->activity };
}

static void write_collective_begin(const struct occasion *at)
{
	open_request(at, at->event->collective.request, begin_collective(at));
}

static void count_collective(struct track *track, node_id node, const struct event *event)
{
	static const metric_id counts[2][2] = {
		{ METRIC_EMPTY_COLLECTIVES, METRIC_COLLECTIVE_RECEIVES },
		{ METRIC_COLLECTIVE_SENDS, METRIC_COLLECTIVE_EXCHANGES }
	};

	if (event->role >= COLLECTIVE_WINDOW_CREATE)
		return;
	track_count(track, counts[!!event->collective.sent][!!event->collective.received], node, 1);
	track_count(track, METRIC_COLLECTIVE_BYTES_SENT, node, event->collective.sent);
	track_count(track, METRIC_COLLECTIVE_BYTES_RECEIVED, node, event->collective.received);
}

static void write_collective_end(const struct occasion *at)
{
	const struct event *event = at->event;
	struct open_request open = close_request(at, event->collective.request);
	bool blocks = !open.track || !event->collective.request;

	if (!open.track)
		open = begin_collective(at);
	struct step *step =
		blocks ? spool_edit(&open.track->steps, open.step) : finish_request(at, &open);
	bool known = event->group < at->writer->trace->groups.count &&
		     event->role < COLLECTIVE_KIND_COUNT;
	step->kind = known ? STEP_COLLECTIVE : STEP_NOTHING;
	step->role = event->role;
	step->flags = (blocks ? STEP_BLOCKS : 0) | (event->collective.sent ? STEP_SENDS : 0) |
		      (event->collective.received ? STEP_RECEIVES : 0);
	step->collective.group = event->group;
	step->collective.root = event->collective.root;
	step->collective.end = event->ticks;
	count_collective(open.track, open.node, event);
}

static void write_window_access(const struct occasion *at)
{
	const struct event *event = at->event;

	track_count(at->track, event->role == ACCESS_GET ? METRIC_BYTES_GOT : METRIC_BYTES_PUT,
		    at->call->activity, event->message.bytes);
	steps_append(at->track, (struct step){ STEP_WINDOW, WINDOW_TRANSFER,
					       .window = { event->group, event->message.peer } });
}

static void write_epoch_messages(const struct occasion *at)
{
	static const struct {
		uint8_t opened_by, kind, role, flags;
	} epochs[] = {
		[EPOCH_POST] = { EPOCH_POST, STEP_SEND, MESSAGE_EXPOSE },
		[EPOCH_START] = { EPOCH_START, STEP_POST, MESSAGE_EXPOSE, STEP_BLOCKS },
		[EPOCH_COMPLETE] = { EPOCH_START, STEP_SEND, MESSAGE_RELEASE },
		[EPOCH_WAIT] = { EPOCH_POST, STEP_POST, MESSAGE_RELEASE, STEP_BLOCKS },
	};
	const struct event *event = at->event;
	const struct trace *trace = at->writer->trace;
	__typeof__(epochs[0]) epoch = epochs[event->role];
	uint64_t *partners = map_slot(&at->writer->partners, event->group, epoch.opened_by);

	if (event->role == epoch.opened_by)
		*partners = event->epoch.partners + UINT64_C(1);
	if (*partners - 1 >= trace->groups.count)
		return;
	vector_each(rank, &trace->groups.items[*partners - 1].ranks)
		steps_append(at->track,
			     (struct step){ epoch.kind, epoch.role, epoch.flags,
					    .message = { event->group, *rank, ANY_TAG - epoch.role,
							 event->ticks } });
}

static void write_window_epoch(const struct occasion *at)
{
	const struct event *event = at->event;

	if (event->role <= EPOCH_WAIT)
		write_epoch_messages(at);
	steps_append(at->track, (struct step){ STEP_WINDOW, event->role,
					       .window = { event->group, event->epoch.target } });
}

void steps_write(struct step_writer *writer, struct track *track, struct usage *call,
		 const struct event *event)
{
	static void (*const writers[])(const struct occasion *) = {
		[EVENT_SEND] = write_send,
		[EVENT_SEND_DONE] = write_send_done,
		[EVENT_RECEIVE_POST] = write_post,
		[EVENT_RECEIVE] = write_receive,
		[EVENT_REQUEST_DROP] = write_drop,
		[EVENT_PROBE] = write_probe,
		[EVENT_COLLECTIVE_BEGIN] = write_collective_begin,
		[EVENT_COLLECTIVE_END] = write_collective_end,
		[EVENT_WINDOW_ACCESS] = write_window_access,
		[EVENT_WINDOW_EPOCH] = write_window_epoch,
	};

	if (event->kind < COUNT_OF(writers) && writers[event->kind])
		writers[event->kind](&(struct occasion){ writer, track, call, event });
}

void step_writer_release(struct step_writer *writer)
{
	open_set_release(&writer->open);
	vector_release(&writer->requests);
	map_release(&writer->partners);
}
