/* The trackers of one rank: their start, their order and their end. */
#include "analysis/digest/tracking.h"

unsigned tracker_turn(const struct tracker *tracker, const struct event *next)
{
	switch (next->kind) {
	case EVENT_LEAVE:
		return innermost(tracker)->role >= CALL_TEAM_BARRIER;
	case EVENT_AWAIT:
	case EVENT_TASK_BEGIN:
	case EVENT_WORK_BEGIN:
		return 1;
	case EVENT_JOIN:
		return tracker->seats.count > 1 ? 1 : 2;
	case EVENT_DEVICE_WAIT:
		return 2;
	case EVENT_TEAM_BEGIN:
		return team_is_calling(tracker, next->object) ? 0 : 3;
	default:
		return 0;
	}
}

struct tracker *tracker_start(struct siblings *siblings, location_id id)
{
	struct study *study = siblings->study;
	struct tracker *tracker = allocate(1, sizeof *tracker);
	struct track *track = &study->tracks[id];
	const struct location *location = &study->result->locations.items[id];
	const location_id *rank_start = &study->rank_starts[location->rank];

	*tracker = (struct tracker){
		study,
		track,
		siblings,
		id,
		.sampled = study->trace->sampled && location->kind != LOCATION_DEVICE_STREAM,
		.has_siblings = rank_start[1] - rank_start[0] > 1,
		.now = track->begin,
		.drawn = track->begin,
		.floor = 1,
		.serial_since = track->begin,
	};
	spool_init(&track->timeline, &study->spill, sizeof(struct timeline_entry));
	spool_init(&track->timed_samples, &study->spill, sizeof(struct timed_sample));
	spool_init(&track->steps, &study->spill, sizeof(struct step));
	spool_make_brief(&track->steps, location->rank);
	vector_push(&tracker->stack, (struct open_region){ usage_of(track, ROOT_NODE) });
	siblings->trackers.items[id - siblings->first] = tracker;
	return tracker;
}

void tracker_stop(struct tracker *tracker)
{
	tracker->stopped = true;
}

static void tracker_finish(struct tracker *tracker)
{
	tracker_run_out(tracker);
	teams_finish(tracker);
	samples_characterise(tracker->study, tracker->track);
	vector_release(&tracker->stack);
	table_release(&tracker->fresh_samples);
	table_release(&tracker->segment_usages);
	free(tracker);
}

struct siblings *siblings_start(struct study *study, uint32_t rank)
{
	struct siblings *siblings = allocate(1, sizeof *siblings);

	siblings->study = study;
	siblings->first = study->rank_starts[rank];
	vector_extend(&siblings->trackers, study->rank_starts[rank + 1] - siblings->first);
	siblings->writer.trace = study->trace;
	return siblings;
}

void siblings_finish(struct siblings *siblings)
{
	vector_each(tracker, &siblings->trackers)
		tracker_finish(*tracker);
	device_queues_note_runners(siblings);
	vector_release(&siblings->trackers);
	step_writer_release(&siblings->writer);
	teams_release(siblings);
	thread_waits_release(siblings);
	device_queues_release(siblings);
	free(siblings);
}
