#include "analysis/digest/digest.h"

#include "analysis/digest/tracker.h"
#include "analysis/shipping.h"
#include "analysis/storage/heap.h"
#include "base/progress.h"

enum {
	BATCH_EVENTS = 512
};

/* One location's stream, with its clock corrected. */
struct reader {
	struct study *study;
	struct track *track;
	struct tracker *tracker;
	struct event_stream *stream;
	struct corrector corrector;
	struct event events[BATCH_EVENTS];
	size_t next_event, event_count;
};

static struct reader *reader_open(struct study *study, struct siblings *siblings, location_id id)
{
	struct reader *reader = allocate(1, sizeof *reader);

	reader->study = study;
	reader->track = &study->tracks[id];
	reader->stream = study->trace->open(study->trace, id);
	if (study->correction_count)
		reader->corrector = (struct corrector){ &study->corrections[id * CORRECTION_LIMIT],
							study->correction_count };
	reader->track->begin = corrector_apply(&reader->corrector, reader->track->begin);
	reader->tracker = tracker_start(siblings, id);
	return reader;
}

static void reader_close(struct reader *reader)
{
	reader->study->trace->close(reader->stream);
	reader->track->end = corrector_apply(&reader->corrector, reader->track->end);
	tracker_stop(reader->tracker);
	free(reader);
}

static bool reader_refill(struct reader *reader)
{
	reader->next_event = 0;
	reader->event_count =
		reader->study->trace->read(reader->stream, reader->events, BATCH_EVENTS);
	for (size_t i = 0; reader->corrector.correction_count && i < reader->event_count; i++) {
		struct event *event = &reader->events[i];
		uint64_t corrected = corrector_apply(&reader->corrector, event->ticks);
		if (event->kind == EVENT_POLLS)
			event->polls.first_ticks += corrected - event->ticks;
		event->ticks = corrected;
	}
	progress_advance(reader->event_count);
	return reader->event_count && !reader->study->spill.failure;
}

static uint64_t next_turn(const struct reader *reader)
{
	const struct event *event = &reader->events[reader->next_event];

	return event->ticks * TURNS_PER_TICK + tracker_turn(reader->tracker, event);
}

/* Takes the events whose turn is at most `limit`. Returns false if the stream ends first. */
static bool reader_advance(struct reader *reader, uint64_t limit)
{
	do {
		size_t end = limit == UINT64_MAX ? reader->event_count : reader->next_event;
		while (end < reader->event_count &&
		       reader->events[end].ticks < limit / TURNS_PER_TICK)
			end++;
		tracker_take(reader->tracker, reader->events + reader->next_event,
			     end - reader->next_event);
		for (reader->next_event = end; reader->next_event < reader->event_count;
		     reader->next_event++) {
			if (next_turn(reader) > limit)
				return true;
			tracker_take(reader->tracker, reader->events + reader->next_event, 1);
		}
	} while (reader_refill(reader));
	return false;
}

/* A rank's threads are read in step, because they wait for each other and share requests. */
static void digest_rank(void *context, size_t rank, unsigned worker UNUSED)
{
	struct study *study = context;
	location_id first = study->rank_starts[rank];
	size_t count = study->rank_starts[rank + 1] - first;
	scoped(free_pointer) struct reader **readers = allocate(count, sizeof *readers);
	struct siblings *siblings = siblings_start(study, rank);
	scoped(vector_release) time_heap heap = { 0 };

	for (uint32_t i = 0; i < count; i++)
		heap_push(&heap, (struct heap_entry){
					 study->tracks[first + i].begin * TURNS_PER_TICK, i });
	while (heap.count) {
		uint32_t i = heap.items[0].id;
		struct reader *reader = readers[i] ?: reader_open(study, siblings, first + i);
		readers[i] = reader;
		heap_pop(&heap);
		if (reader_advance(reader, heap.count ? heap.items[0].ticks : UINT64_MAX))
			heap_push(&heap, (struct heap_entry){ next_turn(reader), i });
		else
			reader_close(reader);
	}
	siblings_finish(siblings);
	for (struct track *track = &study->tracks[first]; count--; track++) {
		spool_rest(&track->timeline);
		spool_rest(&track->timed_samples);
		spool_rest(&track->steps);
		track->usage_count = track->usages.count;
	}
}

struct error *digest_trace(struct study *study)
{
	study_clear_tracks(study);
	overviews_start(study);
	progress_begin("reading events", study->trace->event_estimate);
	crew_for(study->options->crew, study->rank_count, study->options->jobs, digest_rank, study);
	ship_steps(study);
	if (study->correction_count) {
		study->start_ticks = UINT64_MAX;
		for (location_id id = 0; id < study->location_count; id++)
			study->start_ticks = MIN(study->start_ticks, study->tracks[id].begin);
	}
	return spill_error(&study->spill);
}
