#include "import/native/events/threads.h"

#include "base/hash.h"

static bool is_handover(const struct path_target *place)
{
	return place->path_role >= PATH_HANDOVER &&
	       place->path_role <= PATH_HANDOVER + HANDOVER_TASK_READY;
}

static struct event *emit_at(struct event_stream *stream, enum event_kind kind, node_id node,
			     uint8_t role)
{
	struct event *event = emit(stream, kind);

	event->node = node;
	event->role = role;
	return event;
}

/* The processes of a rank have addresses in common. */
static void emit_with_object(struct event_stream *stream, enum event_kind kind, node_id node,
			     uint8_t role, uint64_t object)
{
	emit_at(stream, kind, node, role)->object =
		object ? hash_mix(stream->thread->process->request_space << 48, object) : 0;
}

static struct open_span *innermost(const struct event_stream *stream)
{
	return stream->spans.count ? &stream->spans.items[stream->spans.count - 1] : NULL;
}

static void begin_span(struct event_stream *stream, const struct path_target *place,
		       uint64_t object, uint64_t kind)
{
	bool is_wait = kind == SPAN_WAIT;

	vector_push(&stream->spans, (struct open_span){ place, object, .waits = is_wait });
	emit_at(stream, is_wait ? EVENT_ENTER : EVENT_TASK_BEGIN, place->node,
		is_wait ? place->call_role : kind == SPAN_RESUMED_TASK);
}

static void take_span(struct event_stream *stream, const uint64_t *field)
{
	const struct thread *thread = stream->thread;
	const struct path_target *place = thread_place(stream->thread, field[1]);
	uint64_t number = ++stream->span_count;
	bool is_vain = stream->vain_spans_passed < thread->vain_spans.count &&
		       thread->vain_spans.items[stream->vain_spans_passed] == number;

	stream->vain_spans_passed += is_vain;
	if (is_vain && place->sleep_node)
		stream->sleep = place;
	else
		begin_span(stream, place, field[2], field[3]);
}

static void end_span(struct event_stream *stream, bool in_vain)
{
	const struct open_span *span = innermost(stream);

	if (take(&stream->sleep) || !span || span->is_team)
		return;
	if (!in_vain && is_handover(span->place))
		emit_with_object(stream, EVENT_AWAIT, span->place->node,
				 span->place->path_role - PATH_HANDOVER, span->object);
	else if (!in_vain && span->object && span->place->path_role)
		emit_with_object(stream, span->waits ? EVENT_AWAIT : EVENT_SIGNAL,
				 span->place->node, HANDOVER_TASK_DONE, span->object);
	emit(stream, span->waits ? EVENT_LEAVE : EVENT_TASK_END);
	stream->spans.count--;
}

void end_spans(struct event_stream *stream)
{
	stream->sleep = NULL;
	while (stream->spans.count)
		if (innermost(stream)->is_team)
			stream->spans.count--;
		else
			end_span(stream, true);
}

static void leave_teams(struct event_stream *stream)
{
	bool had_team = false;

	vector_each(span, &stream->spans)
		had_team |= span->is_team;
	end_spans(stream);
	if (had_team)
		emit(stream, EVENT_TEAM_BEGIN);
}

void abandon_spans(struct event_stream *stream)
{
	leave_teams(stream);
	stream->lacks_spans = true;
}

static void open_team(struct event_stream *stream, const struct path_target *region, uint64_t team,
		      bool is_master)
{
	vector_push(&stream->spans,
		    (struct open_span){ region, team, .is_team = true, .is_master = is_master });
}

static void begin_team(struct event_stream *stream, const struct path_target *region, uint64_t team)
{
	const struct open_span *span = innermost(stream);

	if (!team) {
		leave_teams(stream);
		return;
	}
	if (!span || !span->is_master || span->object != team) {
		end_spans(stream);
		open_team(stream, region, team, false);
	}
	emit_with_object(stream, EVENT_TEAM_BEGIN, region->node, 0, team);
}

static void take_signal(struct event_stream *stream, const uint64_t *field)
{
	const struct open_span *span = innermost(stream);
	const struct path_target *call = thread_place(stream->thread, field[1]);

	/* Only its runtime waits for a worker to end. */
	if (field[3] < HANDOVER_COUNT && (field[1] ? is_handover(call) : !span))
		emit_with_object(stream, EVENT_SIGNAL, field[1] ? call->node : ROOT_NODE, field[3],
				 field[2]);
}

void translate_thread_record(struct event_stream *stream, enum record_kind kind,
			     const uint64_t *field)
{
	struct open_span *span = innermost(stream);

	if (stream->lacks_spans || stream->depth)
		return;
	if (kind == RECORD_SPAN_BEGIN) {
		take_span(stream, field);
	} else if (kind == RECORD_SPAN_END) {
		end_span(stream, field[1]);
	} else if (kind == RECORD_SIGNAL) {
		take_signal(stream, field);
	} else if (kind == RECORD_FORK && field[2]) {
		open_team(stream, thread_place(stream->thread, field[1]), field[2], true);
		emit_with_object(stream, EVENT_FORK, thread_place(stream->thread, field[1])->node,
				 0, field[2]);
	} else if (kind == RECORD_TEAM_BEGIN) {
		begin_team(stream, thread_place(stream->thread, field[1]), field[2]);
	} else if (kind == RECORD_TEAM_END && span && span->is_team && !span->waits) {
		span->waits = true;
		emit_at(stream, EVENT_TEAM_END, thread_place(stream->thread, field[1])->node,
			CALL_IMPLICIT_BARRIER);
	} else if (kind == RECORD_JOIN && span && span->is_master) {
		stream->spans.count--;
		emit(stream, EVENT_JOIN);
	} else if (kind == RECORD_THREAD_BEGIN && field[3]) {
		emit_with_object(stream, EVENT_AWAIT, ROOT_NODE, HANDOVER_THREAD_START, field[3]);
	}
}

static void emit_visits(struct event_stream *stream, node_id node, uint64_t count)
{
	if (count)
		emit_count(stream, node, METRIC_VISITS, count);
}

/* In a barrier, what waited for a lock was a brief task. */
static void emit_brief_waits(struct event_stream *stream, const struct path_target *call,
			     uint64_t count, uint64_t until)
{
	bool in_task = innermost(stream) && innermost(stream)->waits;
	uint64_t first = stream->now;

	if (in_task)
		emit_at(stream, EVENT_TASK_BEGIN, call->task_node, true);
	stream->now = until;

	struct event *event =
		emit_at(stream, EVENT_BRIEF_WAITS, call->node, call->path_role - PATH_HANDOVER);
	event->polls.count = count;
	event->polls.inside_ticks = until - first;
	event->polls.first_ticks = first;
	if (in_task)
		emit(stream, EVENT_TASK_END);
}

/* The sums of one stretch of time are laid end to end from its start. */
bool translate_span_sum(struct event_stream *stream, uint64_t end_ns, const uint64_t *field)
{
	const struct path_target *place = thread_place(stream->thread, field[1]);
	uint64_t count = field[2], inside = tick_clock_span(&stream->clock, field[3]);
	uint64_t length = MIN(tick_clock_span(&stream->clock, field[4]), end_ns);
	bool is_task = place->path_role == PATH_TASK;

	if (place->path_role < PATH_PARALLEL || (inside && !is_task && !is_handover(place)))
		return false;
	if (!inside || stream->depth || (is_task && stream->lacks_spans)) {
		emit_visits(stream, place->node, count);
		return true;
	}
	stream->now = MAX(stream->now, end_ns - length);

	uint64_t until = stream->now + MIN(inside, end_ns - MIN(stream->now, end_ns));
	if (is_task) {
		emit_at(stream, EVENT_TASK_BEGIN, place->node, true);
		stream->now = until;
		emit(stream, EVENT_TASK_END);
		emit_visits(stream, place->node, count);
	} else {
		emit_brief_waits(stream, place, count, until);
	}
	return true;
}

void begin_last_wait(struct event_stream *stream)
{
	const struct thread *thread = stream->thread;

	if (!thread_never_woke(thread))
		return;

	const struct path_target *wait = &thread->targets[thread->last_sleep_path];
	const struct open_span *span = innermost(stream);
	uint64_t since_ns = tick_clock_ns(&stream->clock, thread->last_sleep_ticks);

	if (stream->depth || (span && span->waits) || wait->path_role <= PATH_TASK)
		return;
	if (wait->sleep_node) {
		stream->sleep = wait;
		return;
	}
	stream->now = MAX(stream->now, MIN(since_ns, thread->end_ns));
	begin_span(stream, wait, 0, SPAN_WAIT);
}
