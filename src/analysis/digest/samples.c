/* Where a location's samples go as it is followed. */
#include "analysis/digest/tracking.h"
#include "model/quantity.h"

enum {
	USUAL_SAMPLE_PERIOD_NS = 4000000
};

/* A sample stands for the time since the previous one, and a sleep for its own length. */
static void draw_sample(struct tracker *tracker, const struct event *event)
{
	if (event->role == SAMPLE_BLOCKED) {
		uint64_t slept = study_ticks_of_ns(tracker->study, event->sample.cpu_ns);
		draw_until(tracker, tracker->running ?: event->node, METRIC_TIME,
			   event->ticks - MIN(slept, event->ticks));
		draw_until(tracker, event->node, METRIC_BLOCKED_TIME, event->ticks);
	} else if (event->role == SAMPLE_TAKEN) {
		tracker->running = event->node;
		draw_until(tracker, event->node, METRIC_TIME, event->ticks);
	}
}

/* Siblings that wait for this location will ask what it did just then. */
static void keep_timed_sample(struct tracker *tracker, const struct event *event)
{
	*(struct timed_sample *)spool_append(&tracker->track->timed_samples) =
		(struct timed_sample){ event->role, event->node, event->ticks,
				       event->sample.cpu_ns };
}

/* How a thread spins or sleeps in its team's runtime is of no interest. */
static node_id sampled_node(const struct tracker *tracker, const struct event *event)
{
	const struct open_region *region = innermost(tracker);

	return region->role >= CALL_TEAM_BARRIER && region->role != REGION_TASK
		       ? region_node(tracker, region)
		       : event->node;
}

/*
 * Calls that are only summed have their own time, and so does an idle worker. Code of MPI that has
 * a module was sampled outside the recorded calls.
 */
static bool is_untimed(const struct tree *tree, node_id node)
{
	const struct frame *frame = node_frame(tree, node);

	return frame->paradigm == PARADIGM_USER ||
	       (frame->paradigm == PARADIGM_MPI && frame->module) ||
	       (frame->paradigm == PARADIGM_OPENMP && frame->kind == FRAME_MARKER &&
		!frame_is_idleness(tree, frame));
}

void samples_take(struct tracker *tracker, const struct event *event)
{
	const struct study *study = tracker->study;
	bool between_calls = study->trace->sampled && !is_in_call(tracker) &&
			     is_untimed(&study->result->tree, event->node);
	struct sample_sum sum = { ROOT_NODE, sampled_node(tracker, event),
				  event->role == SAMPLE_TAKEN };

	if (event->role == SAMPLE_BLOCKED)
		sum.blocked_ns = event->sample.cpu_ns;
	else if (event->role == SAMPLE_RUNNABLE)
		sum.starved_ns = event->sample.cpu_ns;
	else
		sum.cpu_ns = event->sample.cpu_ns;
	if (between_calls)
		draw_sample(tracker, event);
	if (between_calls && tracker->has_siblings)
		keep_timed_sample(tracker, event);
	samples_add(between_calls ? &tracker->fresh_samples : &tracker->track->samples, sum);
}

void samples_characterise(const struct study *study, struct track *track)
{
	uint64_t count = 0;
	double cpu_ns = 0, starved_ns = 0;

	track->unaccounted_ns = study_ns(study, track->end - track->begin);
	vector_each(sum, &track->samples) {
		track->unaccounted_ns -= sum->cpu_ns + sum->blocked_ns + sum->starved_ns;
		count += sum->count;
		cpu_ns += sum->count ? sum->cpu_ns : 0;
		starved_ns += sum->starved_ns;
	}
	track->sample_period_ns = count ? MAX(cpu_ns / count, 1) : USUAL_SAMPLE_PERIOD_NS;
	track->stretch = cpu_ns > 0 ? 1 + starved_ns / cpu_ns : 1;
}
