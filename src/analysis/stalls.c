#include "analysis/stalls.h"

static void take_wait(struct track *track, struct track *queue, const struct event *event)
{
	struct stall stall = event->stall;
	struct device_wait_sum *sum = table_row(
		&track->device_waits, map_pair(event->node, stall.cause_node), stall.cause,
		(struct device_wait_sum){ event->node, stall.cause_node, stall.cause });

	sum->count += event->role;
	sum->ticks += stall.ticks;
	track_count(track, METRIC_GPU_WAIT, event->node, stall.ticks);
	track_count(queue, METRIC_DELAY_GPU, stall.cause_node, stall.ticks);
}

void stalls_take(struct study *study, struct track *track, const struct event *event)
{
	struct stall stall = event->stall;
	struct track *cause = &study->tracks[stall.cause];

	if (study->options->classic)
		return;
	if (event->kind == EVENT_DEVICE_WAIT)
		take_wait(track, cause, event);
	else
		vector_push(&cause->device_pauses,
			    (struct device_pause){ event->ticks - MIN(stall.age, event->ticks),
						   stall.ticks });
}

static void publish_waits(struct study *study, location_id location)
{
	struct result *result = study->result;
	scoped(table_release) KEYED(struct wait_link) links = { 0 };

	vector_each(sum, &study->tracks[location].device_waits) {
		double seconds = study_seconds(study, sum->ticks);
		struct wait_link *link = table_row(
			&links, sum->call, sum->queue,
			(struct wait_link){ METRIC_GPU_WAIT, location, sum->queue, sum->call });

		link->count += sum->count;
		link->seconds += seconds;
		vector_push(&result->blames, (struct blame){ METRIC_GPU_WAIT, sum->call, sum->queue,
							     sum->work, seconds });
	}
	vector_each(link, &links)
		vector_push(&result->wait_links, *link);
}

/* One pause, laid over a part of the timeline. */
struct overlay {
	uint64_t now, begin, end;
	KEYED(struct usage) usages;
};

static void cover_slice(void *sink, activity_id activity, uint64_t ticks)
{
	struct overlay *overlay = sink;
	uint64_t from = MAX(overlay->now, overlay->begin);

	overlay->now += ticks;
	if (MIN(overlay->now, overlay->end) > from)
		table_row(&overlay->usages, activity, 0, (struct usage){ activity })->ticks +=
			MIN(overlay->now, overlay->end) - from;
}

static void skip_sample(void *sink UNUSED, struct timeline_sample sample UNUSED)
{
}

static int compare_pauses(const void *left, const void *right)
{
	return COMPARE(((const struct device_pause *)left)->begin,
		       ((const struct device_pause *)right)->begin);
}

/* The pauses of two devices may overlap, so each walk starts where the previous one began. */
static void blame_pauses(struct track *track, const struct spread *spread)
{
	struct overlay overlay = { 0 };
	uint64_t start = 0, start_ticks = track->begin;

	vector_sort(&track->device_pauses, compare_pauses);
	vector_each(pause, &track->device_pauses) {
		overlay.now = start_ticks;
		overlay.begin = pause->begin;
		overlay.end = pause->begin + pause->ticks;
		for (uint64_t at = start; at < track->timeline.count && overlay.now < overlay.end;
		     at++) {
			if (overlay.now <= overlay.begin) {
				start = at;
				start_ticks = overlay.now;
			}
			timeline_walk(&track->timeline, at, at + 1, &overlay, cover_slice,
				      skip_sample);
		}
	}
	vector_each(usage, &overlay.usages)
		spread_count(spread, track, METRIC_GPU_IDLE, usage->activity, usage->ticks);
	table_release(&overlay.usages);
}

void stalls_publish(struct study *study, location_id location, const struct spread *spread)
{
	publish_waits(study, location);
	blame_pauses(&study->tracks[location], spread);
}

static double amount_of(const struct track *track, metric_id metric, node_id node)
{
	const struct amount *amount = table_find(&track->amounts, metric, node);
	return amount ? amount->value : 0;
}

/* If only some visits of a call are on the path, they are taken to wait as the others do. */
static void divert(struct study *study, struct track *track, metric_id metric)
{
	scoped(vector_release) VECTOR(double) parts = { 0 };

	vector_each(sum, &track->device_waits) {
		double time = MAX(amount_of(track, METRIC_TIME, sum->call), 1);
		vector_push(&parts, amount_of(track, metric, sum->call) * sum->ticks / time);
	}
	vector_each(part, &parts) {
		const struct device_wait_sum *sum = &track->device_waits.items[part - parts.items];
		track_count(track, metric, sum->call, -*part);
		track_count(&study->tracks[sum->queue], metric, sum->work, *part);
	}
}

void stalls_divert_critical_path(struct study *study)
{
	for (location_id id = 0; id < study->location_count; id++) {
		divert(study, &study->tracks[id], METRIC_CRITICAL_PATH);
		divert(study, &study->tracks[id], METRIC_CRITICAL_IMBALANCE);
	}
}
