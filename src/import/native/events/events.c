/* Turns the records of a location's threads into events. */
#include "import/native/devices/devices.h"
#include "import/native/events/off_cpu.h"
#include "import/native/events/threads.h"
#include "import/native/regions.h"

static const metric_id counted_metrics[COUNTED_KIND_COUNT] = {
	[COUNTED_BYTES_READ] = METRIC_BYTES_READ,
	[COUNTED_BYTES_WRITTEN] = METRIC_BYTES_WRITTEN,
	[COUNTED_SENDS] = METRIC_SENDS,
	[COUNTED_EMPTY_SENDS] = METRIC_EMPTY_SENDS,
	[COUNTED_BYTES_SENT] = METRIC_BYTES_SENT,
	[COUNTED_RECEIVES] = METRIC_RECEIVES,
	[COUNTED_EMPTY_RECEIVES] = METRIC_EMPTY_RECEIVES,
	[COUNTED_BYTES_RECEIVED] = METRIC_BYTES_RECEIVED,
	[COUNTED_EMPTY_COLLECTIVES] = METRIC_EMPTY_COLLECTIVES,
	[COUNTED_EMPTY_COLLECTIVES + 1] = METRIC_COLLECTIVE_SENDS,
	[COUNTED_EMPTY_COLLECTIVES + 2] = METRIC_COLLECTIVE_RECEIVES,
	[COUNTED_EMPTY_COLLECTIVES + 3] = METRIC_COLLECTIVE_EXCHANGES,
	[COUNTED_COLLECTIVE_BYTES_SENT] = METRIC_COLLECTIVE_BYTES_SENT,
	[COUNTED_COLLECTIVE_BYTES_RECEIVED] = METRIC_COLLECTIVE_BYTES_RECEIVED,
	[COUNTED_BYTES_PUT] = METRIC_BYTES_PUT,
	[COUNTED_DEVICE_BYTES_ALLOCATED] = METRIC_GPU_BYTES_ALLOCATED,
	[COUNTED_BYTES_GOT] = METRIC_BYTES_GOT,
};

static ALWAYS_INLINE uint64_t ns_of(const struct event_stream *stream, uint64_t ticks)
{
	uint64_t ns = tick_clock_ns(&stream->clock, ticks);
	return MAX(stream->now, MIN(ns, stream->thread->end_ns));
}

static ALWAYS_INLINE void advance_to(struct event_stream *stream, uint64_t ticks)
{
	stream->now = ns_of(stream, ticks);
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

static void take_sample(struct event_stream *stream, const struct path_target *place,
			uint64_t cpu_us)
{
	emit_sample(stream, timed_node(stream, place), place->sample_role, cpu_us * 1000);
	if (!stream->depth && place->is_code)
		stream->last_sampled = place->node;
}

/* Measuring a poll takes about so long outside its two times, which is no work of the program's. */
enum {
	AROUND_POLL_NS = 30
};

static void emit_polls(struct event_stream *stream, const uint64_t *field)
{
	struct event *event = emit(stream, EVENT_POLLS);
	uint64_t span = tick_clock_span(&stream->clock, field[4]);

	span = MIN(span, stream->now - stream->thread->begin_ns);
	event->node = thread_place(stream->thread, field[1])->node;
	event->polls.count = field[2];
	uint64_t inside = MIN(tick_clock_span(&stream->clock, field[3]), span);
	event->polls.inside_ticks =
		inside + MIN(MIN(field[2], span) * AROUND_POLL_NS, span - inside);
	event->polls.first_ticks = stream->now - span;
}

/* A block says which call is open, in case the records that told are lost. */
static void resume(struct event_stream *stream, uint64_t ticks, const uint64_t *field)
{
	const struct path_target *open = field[2] ? thread_place(stream->thread, field[2]) : NULL;

	stream->latest_request = field[1];
	if (!stream->reader.gaps)
		return;
	if (!open || open->node != stream->call_node)
		leave_all(stream);
	if (!stream->depth)
		abandon_spans(stream);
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
		take_sample(stream, thread_place(stream->thread, field[0]), field[1]);
		break;
	case RECORD_POLLS:
		if (translate_span_sum(stream, ns_of(stream, ticks), field))
			break;
		advance_to(stream, ticks);
		emit_polls(stream, field);
		break;
	case RECORD_OFF_CPU:
		advance_to(stream, ticks);
		emit_off_cpu(stream, sampled_node(stream, thread_place(stream->thread, field[1])),
			     field[2] * 1000, field[3] * 1000);
		break;
	case RECORD_REGION_TIME:
		advance_to(stream, ticks);
		emit_region_time(stream, field);
		break;
	case RECORD_COUNT:
		if (field[1] < COUNTED_KIND_COUNT)
			emit_count(stream, thread_place(stream->thread, field[0])->node,
				   counted_metrics[field[1]], field[2]);
		break;
	case RECORD_RESUME:
		resume(stream, ticks, field);
		break;
	case RECORD_TRACE_ENDS:
		advance_to(stream, ticks);
		leave_regions(stream);
		abandon_spans(stream);
		break;
	case RECORD_THREAD_BEGIN:
		translate_thread_record(stream, kind, field);
		break;
	case RECORD_THREAD_END:
		advance_to(stream, ticks);
		if (field[1])
			emit_sample(stream,
				    stream->depth ? stream->call_node : stream->last_sampled,
				    SAMPLE_REMAINDER, field[1] * 1000);
		break;
	default:
		break;
	}
}

/* Partners are matched by counting, so after a gap a message would meet the wrong one. */
static ALWAYS_INLINE void translate(struct event_stream *stream, const struct record *record)
{
	const uint64_t *field = record->field;

	stream->records++;
	if (record->kind == RECORD_ENTER) {
		advance_to(stream, record->ticks);
		const struct path_target *entered =
			&stream->thread->targets[thread_path_index(stream->thread, field[0])];
		if (unlikely(is_region_step(entered->path_role)))
			emit_region_step(stream, entered);
		else
			enter(stream, likely(entered->node)
					      ? entered
					      : thread_place(stream->thread, field[0]));
	} else if (record->kind == RECORD_LEAVE) {
		advance_to(stream, record->ticks);
		leave(stream);
	} else if (record->kind >= RECORD_DEVICE_LAUNCH && record->kind <= RECORD_DEVICE_LOSS) {
		if (likely(stream->depth))
			translate_device_call(stream, record->kind, field);
	} else if (record->kind >= RECORD_SEND && record->kind <= RECORD_FILE_ACCESS) {
		if (likely(stream->depth && !stream->reader.gaps))
			translate_communication(stream, record->kind, field);
	} else if (is_thread_record(record->kind)) {
		advance_to(stream, record->ticks);
		translate_thread_record(stream, record->kind, field);
	} else {
		translate_rare(stream, record->kind, record->ticks, field);
	}
}

static void begin_thread(struct event_stream *stream)
{
	const struct thread *thread = stream->thread = *stream->next_thread++;
	const struct collector *collector = thread->process->collector;

	stream->clock = collector->clock;
	stream->now = MAX(stream->now, thread->begin_ns);
	stream->last_sampled = thread->unsampled_node;
	stream->membership = NULL;
	stream->lacks_spans = false;
	stream->span_count = stream->vain_spans_passed = 0;
	stream->latest_request = 0;
	stream->older.count = 0;
	map_release(&stream->older_indices);
	memset(stream->recent, 0, sizeof stream->recent);
	stream_reader_start(&stream->reader, collector->file, thread->stream);
}

/* A call that never returned is left as the thread ends, and has completed nothing. */
static void end_thread(struct event_stream *stream)
{
	begin_last_wait(stream);
	stream->now = MAX(stream->now, stream->thread->end_ns);
	stream->completions.count = 0;
	emit_last_sleep(stream);
	leave_all(stream);
	leave_regions(stream);
	if (stream->next_thread < stream->threads_end) {
		abandon_spans(stream);
		begin_thread(stream);
	} else {
		end_spans(stream);
		stream->thread = NULL;
	}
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
	while (stream->out < stream->out_end && stream->thread && stream->thread->first_work)
		if (!emit_device_work(stream))
			end_thread(stream);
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

	stream->tree = &trace->result->tree;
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
	vector_release(&stream->spans);
	vector_release(&stream->regions);
	map_release(&stream->older_indices);
	free(stream);
}

void provide_streams(struct trace *trace)
{
	trace->open = open_events;
	trace->read = read_events;
	trace->close = close_events;
}
