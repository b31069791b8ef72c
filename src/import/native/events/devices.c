/* The events of devices' queues, and of the calls that use them. */
#include "import/native/devices/devices.h"

static void emit_wait(struct event_stream *stream, uint64_t ticket)
{
	const struct devices *devices = stream->thread->process->devices;
	const struct device_wait *wait = devices ? find_by_ticket(&devices->waits, ticket) : NULL;
	const uint64_t *index =
		wait ? map_find(&devices->awaited, 0, wait - devices->waits.items) : NULL;

	if (!index)
		return;
	const struct device_work *work = &devices->works.items[*index];
	stream->now = MAX(stream->now, MIN(work->end_ns, wait->call.leave_ns));
	emit(stream, EVENT_DEVICE_WAIT)->work.queue = devices_queue(devices, work->queue)->location;
}

void translate_device_call(struct event_stream *stream, enum record_kind kind,
			   const uint64_t *field)
{
	if (kind == RECORD_DEVICE_LAUNCH)
		emit(stream, EVENT_LAUNCH);
	else if (kind == RECORD_DEVICE_WAIT)
		emit_wait(stream, field[0]);
	else if (kind == RECORD_DEVICE_ALLOCATION)
		emit_count(stream, stream->call_node, METRIC_GPU_BYTES_ALLOCATED, field[0]);
}

static metric_id byte_metric(enum path_role role)
{
	switch (role) {
	case PATH_COPY_TO_DEVICE:
		return METRIC_GPU_BYTES_IN;
	case PATH_COPY_FROM_DEVICE:
		return METRIC_GPU_BYTES_OUT;
	case PATH_FILL:
		return METRIC_GPU_BYTES_SET;
	default:
		return METRIC_GPU_BYTES_WITHIN;
	}
}

static void emit_work(struct event_stream *stream, const struct device_work *work)
{
	uint32_t device = stream->thread->process->devices->queues.items->location * DEVICE_LIMIT +
			  work->queue % DEVICE_LIMIT;
	struct event *begin = emit(stream, EVENT_WORK_BEGIN);

	begin->node = work->node;
	begin->work.device = device;
	begin->work.launcher = work->awaited_launch ? work->launch->thread->location : NO_LAUNCHER;
	emit(stream, EVENT_ENTER)->node = work->node;
	stream->now = MAX(stream->now, work->end_ns);
	emit(stream, EVENT_LEAVE);
	emit(stream, EVENT_WORK_END)->work.device = device;
}

/* A kernel may start before the one ahead of it ends. Its whole length counts all the same. */
bool emit_device_work(struct event_stream *stream)
{
	if (stream->works_done == stream->thread->records)
		return false;

	const struct device_work *work = &stream->thread->first_work[stream->works_done++];
	stream->now = MAX(stream->now, work->start_ns);
	if (work->bytes)
		emit_count(stream, work->node, byte_metric(work->role), work->bytes);
	if (work->summed_count) {
		emit_count(stream, work->node, METRIC_GPU_TIME, work->summed_ns);
		emit_count(stream, work->node, METRIC_VISITS, work->summed_count);
		return true;
	}
	emit_count(stream, work->node, METRIC_GPU_TIME, work->end_ns - work->start_ns);
	emit_work(stream, work);
	return true;
}
