#include "analysis/workload.h"

void workload_init(struct workload *workload, const struct study *study)
{
	size_t count = study->first_segment + study->segments.count;

	*workload = (struct workload){ .interval.location = NO_LOCATION,
				       .ticks = allocate(count, sizeof *workload->ticks),
				       .listed = allocate(count, sizeof *workload->listed) };
	vector_reserve(&workload->activities, count);
	workload->listed[ROOT_NODE] = true; /* time outside all regions is nobody's work */
}

void workload_release(struct workload *workload)
{
	free(workload->ticks);
	free(workload->listed);
	vector_release(&workload->activities);
	vector_release(&workload->samples);
}

static ALWAYS_INLINE void add_slice(void *sink, activity_id activity, uint64_t ticks)
{
	struct workload *workload = sink;

	if (!workload->listed[activity]) {
		workload->listed[activity] = true;
		workload->activities.items[workload->activities.count++] = activity;
	}
	workload->ticks[activity] += ticks;
}

static ALWAYS_INLINE void add_sample(void *sink, struct timeline_sample sample)
{
	struct workload *workload = sink;

	vector_push(&workload->samples, sample);
}

static void clear(struct workload *workload)
{
	vector_each(activity, &workload->activities) {
		workload->ticks[*activity] = 0;
		workload->listed[*activity] = false;
	}
	workload->ticks[ROOT_NODE] = 0;
	workload->activities.count = workload->samples.count = 0;
	workload->begin = workload->waited = 0;
}

void workload_measure(struct workload *workload, struct study *study,
		      const struct interval *interval)
{
	struct track *track = &study->tracks[interval->location];
	const struct interval *known = &workload->interval;

	if (known->location == interval->location && known->end == interval->end &&
	    known->inner_begin == interval->inner_begin)
		return;
	clear(workload);
	workload->interval = *interval;
	if (interval->inner_begin) {
		const struct point *start = point_at(&track->points, interval->inner_begin - 1);
		workload->begin = start->mark;
		add_slice(workload, start->node, -start->before_tail);
	}
	for (uint64_t i = interval->inner_begin; i < interval->inner_end; i++) {
		const struct point *inner = point_at(&track->points, i);
		add_slice(workload, inner->node, -inner->wait);
		workload->waited += inner->wait;
	}

	timeline_walk(&track->timeline, mark_position(workload->begin),
		      mark_position(interval->end), workload, add_slice, add_sample);
	vector_each(activity, &workload->activities)
		workload->ticks[*activity] = MAX(workload->ticks[*activity], 0);
}
