#include "analysis/causes/workload.h"

enum {
	STRIDES_WORTH_A_SHORTCUT = 4
};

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
	workload->ticks[activity] = (uint64_t)workload->ticks[activity] + ticks; /* may subtract */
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
	workload->begin = workload->waited = workload->cut = 0;
	workload->is_span = false;
}

/* A place in a location's history: so many points and timeline entries lie before it. */
struct place {
	uint64_t points, position;
};

static void add_stretch(struct workload *workload, struct history *history, struct place from,
			struct place to)
{
	for (uint64_t i = from.points; i < to.points; i++) {
		const struct point *inner = point_at(&history->points, i);
		add_slice(workload, inner->node, -inner->wait);
		workload->waited += inner->wait;
	}
	timeline_walk(&history->timeline, from.position, to.position, workload, add_slice,
		      add_sample);
}

static struct place checkpoint_place(struct shortcuts *shortcuts, uint64_t checkpoint)
{
	uint64_t points = checkpoint * shortcuts->stride;

	return (struct place){ points,
			       mark_position(point_at(&shortcuts->history->points, points)->mark) };
}

static void add_checkpoint(struct workload *workload, struct shortcuts *shortcuts,
			   uint64_t checkpoint, int sign)
{

	workload->waited += sign * checkpoint_sum(shortcuts, checkpoint, CHECKPOINT_WAITED);
	for (size_t i = 0; i < shortcuts->activities.count; i++)
		add_slice(workload, shortcuts->activities.items[i],
			  sign * checkpoint_sum(shortcuts, checkpoint, CHECKPOINT_WORK + i));
}

static void add_long_stretch(struct workload *workload, struct shortcuts *shortcuts,
			     struct place from, struct place to)
{
	uint64_t first = from.points / shortcuts->stride + 1,
		 last = (to.points - 1) / shortcuts->stride;
	uint64_t sample = checkpoint_sum(shortcuts, first, CHECKPOINT_SAMPLES);

	add_stretch(workload, shortcuts->history, from, checkpoint_place(shortcuts, first));
	add_checkpoint(workload, shortcuts, first, -1);
	add_checkpoint(workload, shortcuts, last, 1);
	for (uint64_t end = checkpoint_sum(shortcuts, last, CHECKPOINT_SAMPLES); sample < end;
	     sample++)
		add_sample(workload, *(const struct timeline_sample *)spool_read(
					     &shortcuts->samples, sample));
	add_stretch(workload, shortcuts->history, checkpoint_place(shortcuts, last), to);
}

static void forbid_negatives(struct workload *workload)
{
	vector_each(activity, &workload->activities)
		workload->ticks[*activity] = MAX(workload->ticks[*activity], 0);
}

void workload_measure(struct workload *workload, struct histories *histories,
		      const struct interval *interval)
{
	struct history *history = history_of(histories, interval->location);
	const struct interval *known = &workload->interval;

	if (known->location == interval->location && known->end == interval->end &&
	    known->inner_begin == interval->inner_begin && !workload->is_span)
		return;
	clear(workload);
	workload->interval = *interval;
	if (interval->inner_begin) {
		const struct point *start = point_at(&history->points, interval->inner_begin - 1);
		workload->begin = start->mark;
		add_slice(workload, start->node, -start->before_tail);
	}

	struct place from = { interval->inner_begin, mark_position(workload->begin) };
	struct place to = { interval->inner_end, mark_position(interval->end) };
	if (to.points - from.points > STRIDES_WORTH_A_SHORTCUT * shortcut_stride(history))
		add_long_stretch(workload, shortcuts_of(history), from, to);
	else
		add_stretch(workload, history, from, to);
	forbid_negatives(workload);
}

static const struct timed_sample *timed_sample_at(struct history *history, uint64_t index)
{
	return spool_read(&history->timed_samples, index);
}

/* Adds the samples after `from`, up to `to`. */
static void add_timed_samples(struct workload *workload, const struct study *study,
			      struct history *history, activity_id segment, uint64_t from,
			      uint64_t to)
{
	uint64_t *count = &history->sample_guess;

	while (*count < history->timed_samples.count &&
	       timed_sample_at(history, *count)->ticks <= to)
		++*count;
	for (; *count && timed_sample_at(history, *count - 1)->ticks > from; --*count) {
		struct timed_sample sample = *timed_sample_at(history, *count - 1);
		/* A sample that comes after a long while weighs much, but tells of one moment. */
		sample.ns = MIN(sample.ns, sample.role == SAMPLE_TAKEN
						   ? history->track->sample_period_ns
						   : study_ns(study, sample.ticks - from));
		if (sample.ticks <= to)
			add_sample(workload,
				   (struct timeline_sample){ segment, sample.node, sample.ns,
							     sample.role == SAMPLE_RUNNABLE });
	}
}

/* Takes off the waits from `position` on, where the first `skipped` ticks are not in the span. */
static void subtract_waits(struct workload *workload, struct spool *points, uint64_t position,
			   uint64_t skipped)
{
	struct interval *interval = &workload->interval;

	for (interval->inner_begin = interval->inner_end; interval->inner_begin;
	     interval->inner_begin--) {
		const struct point *point = point_at(points, interval->inner_begin - 1);
		uint64_t cut = mark_position(point->mark) == position ? skipped : 0;
		if (mark_position(point->mark) < position)
			break;
		if (point->wait <= cut)
			continue;
		add_slice(workload, point->node, cut - point->wait);
		workload->waited += point->wait - cut;
		workload->begin = point->mark - !!point->mark;
		workload->cut = cut;
		workload->cut_wait = point->wait;
	}
}

void workload_measure_span(struct workload *workload, struct histories *histories,
			   location_id location, mark end, uint64_t until, uint64_t span)
{
	const struct study *study = histories->study;
	struct history *history = history_of(histories, location);
	uint64_t position = mark_position(end), skipped = 0;

	clear(workload);
	workload->is_span = true;
	workload->interval =
		(struct interval){ location, end, history_points_before(history, end) };
	while (span && position) {
		activity_id activity;
		uint64_t ticks = timeline_slice_before(&history->timeline, &position, &activity);
		uint64_t covered = MIN(ticks, span);
		if (covered)
			add_slice(workload, activity, covered);
		if (covered && is_segment(study, activity))
			add_timed_samples(workload, study, history, activity, until - covered,
					  until);
		until -= covered;
		span -= covered;
		skipped = ticks - covered;
	}
	subtract_waits(workload, &history->points, position, skipped);
	forbid_negatives(workload);
}
