/* Any events at all, in any order: the engine must end, and must not touch what is not its own. */
#include "analysis/analyze.h"
#include "base/cursor.h"

enum {
	RANKS = 3,
	THREADS = 3, /* the last is a queue */
	LOCATIONS = RANKS * THREADS,
	NODES = 6,
	GROUPS = 3,
};

struct event_stream {
	VECTOR(struct event) events;
	size_t next;
};

static struct event_stream streams[LOCATIONS];

static struct event_stream *open_stream(struct trace *trace UNUSED, location_id location)
{
	streams[location].next = 0;
	return &streams[location];
}

static size_t read_stream(struct event_stream *stream, struct event *events, size_t capacity UNUSED)
{
	if (stream->next == stream->events.count)
		return 0;
	*events = stream->events.items[stream->next++];
	return 1;
}

static void close_stream(struct event_stream *stream UNUSED)
{
}

/* One more than there are, and the wildcard. */
static uint32_t some(struct cursor *input, uint32_t count)
{
	return cursor_u8(input) % (count + 2) - 1;
}

static void fill_event(struct cursor *input, struct event *event)
{
	event->group = some(input, GROUPS);
	if (event->kind <= EVENT_POLLS || event->kind >= EVENT_COUNT)
		event->node = 1 + event->group % NODES;
	if (event->kind == EVENT_ENTER)
		event->role %= CALL_TASKWAIT + 1;
	if (event->kind == EVENT_SAMPLE) {
		event->sample.cpu_ns = cursor_u8(input) * 1000;
	} else if (event->kind == EVENT_POLLS || event->kind == EVENT_BRIEF_WAITS) {
		event->polls.inside_ticks = cursor_u8(input);
		event->polls.first_ticks = event->ticks - cursor_u8(input);
	} else if (event->kind == EVENT_COLLECTIVE_BEGIN || event->kind == EVENT_COLLECTIVE_END) {
		uint8_t bits = cursor_u8(input);
		event->collective.root = some(input, RANKS);
		event->collective.sent = bits & 1;
		event->collective.received = bits & 2;
		event->collective.request = bits >> 6;
	} else if (event->kind >= EVENT_LAUNCH) {
		event->work.device = event->role % 2;
		event->work.queue = some(input, LOCATIONS + 1) - 1;
	} else if (event->kind >= EVENT_FORK) {
		event->object = cursor_u8(input) % 3;
	} else if (event->kind > EVENT_POLLS) {
		uint8_t bits = cursor_u8(input);
		event->message.peer = some(input, RANKS);
		event->message.tag = bits % 4 - 1;
		event->message.bytes = bits & 4;
		event->message.request = bits >> 6;
	}
}

static void read_input(struct cursor *input, struct result *result)
{
	uint64_t now[LOCATIONS] = { 0 };

	while (cursor_left(input)) {
		uint8_t head = cursor_u8(input), what = cursor_u8(input);
		location_id location = head % LOCATIONS;
		struct event event = { now[location] += head / LOCATIONS,
				       what % (EVENT_WORK_END + 1), cursor_u8(input) % 16 };
		fill_event(input, &event);
		vector_push(&streams[location].events, event);
	}
	for (uint32_t i = 0; i < LOCATIONS; i++)
		vector_push(&result->locations,
			    (struct location){ i / THREADS, i % THREADS,
					       i % THREADS == THREADS - 1 ? LOCATION_DEVICE_STREAM
									  : LOCATION_THREAD,
					       .end = now[i] / 1e6 });
}

static void define(struct trace *trace)
{
	struct tree *tree = &trace->result->tree;

	for (uint32_t i = 0; i < NODES; i++)
		tree_child(tree, i / 3,
			   tree_frame(tree, (struct frame){ .line = i + 1,
							    .kind = FRAME_FUNCTION,
							    .paradigm = i % 3 }));
	for (uint32_t id = 0; id < GROUPS; id++) {
		struct group group = { .first_half = id == 2 };
		for (uint32_t rank = id == 1; rank < RANKS; rank++)
			vector_push(&group.ranks, id == 1 ? RANKS - rank : rank);
		vector_push(&trace->groups, group);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor input = cursor_over(bytes, size);
	uint8_t choices = cursor_u8(&input);
	struct result result;
	struct trace trace = { &result,
			       .ticks_per_second = 1000000,
			       .sampled = choices & 1,
			       .open = open_stream,
			       .read = read_stream,
			       .close = close_stream };

	result_init(&result);
	define(&trace);
	read_input(&input, &result);
	error_free(analyze(&trace, &(struct analysis_options){ 1, choices / 4 % 3, choices & 2 }));
	trace_release(&trace);
	result_release(&result);
	for (size_t i = 0; i < LOCATIONS; i++)
		vector_release(&streams[i].events);
	return 0;
}
