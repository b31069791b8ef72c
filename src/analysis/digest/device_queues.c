/*
 * Hosts and the queues of their devices, which wait for each other.
 *
 * Whoever waits for a queue has its work done by proxy. So the waiter's timeline takes on what the
 * queue did meanwhile, and two ranks can be compared kernel by kernel, as they are by functions.
 */
#include "analysis/digest/tracking.h"

/* Work that follows that of its own queue this closely has waited for nothing else. */
static const double BACK_TO_BACK_NS = 10000;

struct device {
	uint32_t busy_queues;
	struct moment last_end;
};

static struct device *device_of(struct tracker *queue, const struct event *event)
{
	return table_row(&queue->siblings->devices, 0, event->work.device, (struct device){ 0 });
}

void device_queues_release(struct siblings *siblings)
{
	table_release(&siblings->devices);
	table_release(&siblings->borrowed);
}

static struct tracker *sibling(const struct tracker *tracker, location_id id)
{
	const struct siblings *siblings = tracker->siblings;
	uint64_t index = id - siblings->first;

	return id >= siblings->first && index < siblings->trackers.count && id != tracker->id
		       ? siblings->trackers.items[index]
		       : NULL;
}

/* Charges the time until `end` as usual, but puts the work of its queue into the timeline. */
static void wait_for_work(struct tracker *waiter, enum wait_kind kind, struct moment end)
{
	struct spool *timeline = &waiter->study->tracks[end.location].timeline;
	usage_table *borrowed = &waiter->siblings->borrowed;
	node_id node = region_node(waiter, innermost(waiter));
	struct call call = { waiter->now, end.ticks, waiter->track->timeline.count };
	uint64_t left = end.ticks - waiter->now;

	for (uint64_t position = end.position; left && position;) {
		activity_id work;
		uint64_t ticks = timeline_slice_before(timeline, &position, &work);
		if (!ticks)
			continue;
		table_row(borrowed, work, 0, (struct usage){ work })->ticks += MIN(ticks, left);
		left -= MIN(ticks, left);
	}
	if (left)
		tracker_pass(waiter, node, waiter->now + left);
	while (borrowed->count) {
		struct usage work = borrowed->items[--borrowed->count];
		tracker_spend_as(waiter, work.activity ?: node, work.ticks);
		map_remove(&borrowed->rows, work.activity, 0);
	}
	write_hold(waiter, node, call, hold_step(kind, end, call.leave - call.enter, 0));
}

/* The work may begin while the call that launches it lasts. */
static struct moment launch_by(struct tracker *queue, location_id launcher, uint64_t ticks)
{
	struct tracker *host = launcher == ANY_LOCATION ? queue->siblings->latest_launcher
							: sibling(queue, launcher);

	if (!host || host == queue)
		return (struct moment){ 0 };
	bool is_news = host->launch.ticks >= queue->now || !queue->track->timeline.count;
	if (is_news && host->launch_depth == host->stack.count && !host->stopped) {
		tracker_pass(host, ROOT_NODE, ticks);
		host->launch = present_moment(host);
	}
	return host->launch.ticks <= ticks ? host->launch : (struct moment){ 0 };
}

static void wait_for_launch(struct tracker *queue, enum wait_kind kind, struct moment launch,
			    node_id work)
{
	struct call call = { queue->now, launch.ticks, queue->track->timeline.count };

	tracker_spend_as(queue, work, call.leave - call.enter);
	write_hold(queue, work, call, hold_step(kind, launch, call.leave - call.enter, 0));
}

/* A queue's record begins with its first work, but its host may have waited since before that. */
static void begin_before(struct tracker *queue, struct moment cause)
{
	const struct tracker *host = queue->siblings->latest_launcher;

	if (!queue->track->timeline.count && cause.ticks && cause.ticks <= queue->now)
		queue->track->begin = queue->now = queue->drawn =
			MIN(cause.ticks - 1, host ? host->now : UINT64_MAX);
}

/* What is left of the gap before some work counts as that work, for those who wait for it. */
static void begin_work(struct tracker *queue, const struct event *event)
{
	struct device *device = device_of(queue, event);
	bool is_launched = event->work.launcher != NO_LAUNCHER;
	bool may_be_idle = device->last_end.ticks && !device->busy_queues;

	begin_before(queue, device->last_end);
	if (holds_up(queue, device->last_end) && device->last_end.ticks <= event->ticks &&
	    (is_launched || study_ns(queue->study, event->ticks - queue->now) > BACK_TO_BACK_NS ||
	     !queue->track->timeline.count))
		wait_for_work(queue, WAIT_QUEUED, device->last_end);
	if (is_launched) {
		struct moment launch = launch_by(queue, event->work.launcher, event->ticks);
		begin_before(queue, launch);
		if (holds_up(queue, launch))
			wait_for_launch(queue, may_be_idle ? WAIT_DEVICE_IDLE : WAIT_QUEUED, launch,
					event->node);
	}
	tracker_spend_as(queue, event->node, event->ticks - MIN(queue->now, event->ticks));
	device->busy_queues++;
}

static void end_work(struct tracker *queue, const struct event *event)
{
	struct device *device = device_of(queue, event);

	device->busy_queues -= device->busy_queues > 0;
	device->last_end = queue->siblings->last_work_end = present_moment(queue);
}

/* By the clocks' errors, the work may seem to go on when its host has seen it end. */
static struct moment end_in(struct tracker *queue, uint64_t ticks)
{
	if (is_in_call(queue) && !queue->stopped)
		tracker_pass(queue, ROOT_NODE, ticks);
	return queue->now <= ticks ? present_moment(queue) : (struct moment){ 0 };
}

static void await_work(struct tracker *host, const struct event *event)
{
	struct tracker *queue = sibling(host, event->work.queue);
	struct moment end = { 0 };

	if (event->work.queue == ANY_LOCATION)
		end = host->siblings->last_work_end;
	else if (queue && !queue->sampled)
		end = end_in(queue, event->ticks);
	if (holds_up(host, end) && may_be_held(host))
		wait_for_work(host, WAIT_DEVICE, end);
}

static void launch(struct tracker *host, const struct event *event UNUSED)
{
	host->launch = present_moment(host);
	host->launch_depth = is_in_call(host) ? host->stack.count : 0;
	host->siblings->latest_launcher = host;
}

void device_queues_take(struct tracker *tracker, const struct event *event)
{
	static void (*const takers[])(struct tracker *, const struct event *) = {
		[EVENT_LAUNCH] = launch,
		[EVENT_DEVICE_WAIT] = await_work,
		[EVENT_WORK_BEGIN] = begin_work,
		[EVENT_WORK_END] = end_work,
	};
	bool is_queue =
		tracker->study->result->locations.items[tracker->id].kind == LOCATION_DEVICE_STREAM;

	if (!tracker->study->options->classic && is_queue == (event->kind >= EVENT_WORK_BEGIN))
		takers[event->kind](tracker, event);
}

/* The queue that spent the most time in a node, or else `otherwise`. */
static location_id runner_of(const struct siblings *siblings, node_id node, location_id otherwise)
{
	const struct study *study = siblings->study;
	location_id runner = otherwise;
	uint64_t most = 0;

	for (location_id id = siblings->first; id < siblings->first + siblings->trackers.count;
	     id++) {
		const struct usage *usage = table_find(&study->tracks[id].usages, node, 0);
		if (usage && usage->ticks > most &&
		    study->result->locations.items[id].kind == LOCATION_DEVICE_STREAM) {
			most = usage->ticks;
			runner = id;
		}
	}
	return runner;
}

void device_queues_note_runners(const struct siblings *siblings)
{
	const struct study *study = siblings->study;
	location_id end = siblings->first + siblings->trackers.count;

	for (location_id id = siblings->first; siblings->devices.count && id < end; id++)
		vector_each(usage, &study->tracks[id].usages)
			if (!usage->visits && !is_segment(study, usage->activity))
				(void)table_index(&study->tracks[id].runners, usage->activity, 0,
						  runner_of(siblings, usage->activity, id));
}
