#include "analysis/digest.h"

#include "analysis/heap.h"
#include "analysis/stalls.h"
#include "analysis/steps.h"
#include "base/parallel.h"
#include "base/progress.h"

enum {
	BATCH_EVENTS = 512,
	USUAL_SAMPLE_PERIOD_NS = 4000000,
};

struct open_region {
	uint32_t usage;
	uint8_t role;
	uint64_t enter, position;
	uint64_t steps_before; /* the location's, as it was entered */
	uint64_t call_step;    /* the index of its STEP_CALL plus 1, once it has one */
};

/* One location's stream, while it is being read. */
struct reader {
	struct study *study;
	struct track *track;
	struct step_writer *writer;
	struct event_stream *stream;
	bool sampled; /* a device's queue never is: between its calls it does nothing */
	struct warper warper;
	struct event events[BATCH_EVENTS];
	size_t next_event, event_count;

	uint64_t latest_call_step; /* as in struct open_region */
	uint64_t now;		   /* the timeline reaches this far */
	VECTOR(struct open_region) stack;
	uint32_t latest_usage;	    /* the one entered last */
	uint32_t left_usage;	    /* the one left last */
	bool forked;		    /* and its region is not entered yet */
	node_id latest_call;	    /* the outermost one that was left last */
	sample_table fresh_samples; /* since then */
	KEYED(uint32_t) segment_usages;
};

static uint32_t usage_of(struct track *track, activity_id activity)
{
	return table_index(&track->usages, activity, 0, (struct usage){ activity });
}

static ALWAYS_INLINE void spend_until(struct reader *reader, uint32_t index, uint64_t ticks)
{
	struct usage *usage = &reader->track->usages.items[index];
	uint64_t spent = ticks > reader->now ? ticks - reader->now : 0;

	usage->ticks += spent;
	reader->now += spent;
	timeline_add_slice(&reader->track->timeline, usage->activity, spent);
}

static uint32_t segment_usage(struct reader *reader, node_id to)
{
	node_id from = reader->latest_call;

	return *table_row(&reader->segment_usages, from, to,
			  usage_of(reader->track, study_segment(reader->study, from, to)));
}

static void file_fresh_samples(struct reader *reader, activity_id segment)
{
	vector_each(sum, &reader->fresh_samples) {
		sum->segment = segment;
		samples_add(&reader->track->samples, *sum);
		timeline_add_sample(&reader->track->timeline, ENTRY_SAMPLE, sum->node,
				    sum->cpu_ns + sum->blocked_ns);
		timeline_add_sample(&reader->track->timeline, ENTRY_STARVED, sum->node,
				    sum->starved_ns);
		map_remove(&reader->fresh_samples.rows, ROOT_NODE, sum->node);
	}
	reader->fresh_samples.count = 0;
}

static ALWAYS_INLINE void close_segment(struct reader *reader, uint32_t index, uint64_t ticks)
{
	struct usage *usage = &reader->track->usages.items[index];

	spend_until(reader, index, ticks);
	usage->visits++;
	if (unlikely(reader->fresh_samples.count))
		file_fresh_samples(reader, usage->activity);
}

/* Charges the time until `node` begins, and returns its usage. */
static ALWAYS_INLINE uint32_t arrive(struct reader *reader, node_id node, uint64_t ticks)
{
	struct track *track = reader->track;
	bool between_calls = reader->stack.count == 1 && reader->sampled;
	struct usage *latest = &track->usages.items[reader->latest_usage];

	if (unlikely(latest->next_node != node || (between_calls && !latest->next_segment_usage))) {
		uint32_t next = usage_of(track, node);
		uint32_t segment = between_calls ? segment_usage(reader, node) : 0;
		latest = &track->usages.items[reader->latest_usage];
		latest->next_node = node;
		latest->next_usage = next;
		latest->next_segment_usage = segment;
	}
	if (between_calls)
		close_segment(reader, latest->next_segment_usage, ticks);
	else
		spend_until(reader, reader->stack.items[reader->stack.count - 1].usage, ticks);
	return reader->latest_usage = latest->next_usage;
}

static ALWAYS_INLINE void depart(struct reader *reader, uint32_t usage, uint64_t ticks)
{
	spend_until(reader, usage, ticks);
	reader->left_usage = usage;
	if (reader->stack.count == 1) {
		reader->latest_usage = usage;
		reader->latest_call = reader->track->usages.items[usage].activity;
	}
}

static void note_polls(const struct track *track, struct usage *usage, struct polls polls)
{
	if (usage->polls_after_step != track->steps.count || !usage->polls_ticks) {
		usage->polls_after_step = track->steps.count;
		usage->polls_begin = polls.begin;
		usage->polls_position = polls.position;
		usage->polls_ticks = 0;
	}
	usage->polls_ticks += polls.inside_ticks;
}

static void write_call(struct reader *reader, struct open_region *region)
{
	struct track *track = reader->track;
	const struct usage *usage = &track->usages.items[region->usage];
	bool polled = region->role == CALL_TEST && usage->polls_ticks &&
		      usage->polls_after_step == track->steps.count;
	struct step *step = spool_append(&track->steps);

	step->kind = STEP_CALL;
	step->role = region->role;
	step->node = usage->activity;
	step->call.enter = step->call.leave = region->enter;
	step->call.position = region->position;
	reader->latest_call_step = region->call_step = track->steps.count;
	if (polled && !reader->study->options->classic)
		steps_append(track,
			     (struct step){ STEP_POLLS,
					    .polls = { usage->polls_begin, usage->polls_ticks,
						       usage->polls_position } });
}

static bool joins_world(const struct open_region *region)
{
	return region->role == CALL_INIT || region->role == CALL_FINALIZE;
}

/* The time from a fork to its parallel region, and from there to the join, is the region's. */
static void manage_team(struct reader *reader, uint32_t usage, uint64_t ticks, bool forking)
{
	node_id region = reader->track->usages.items[usage].activity;
	uint64_t since = reader->now;

	spend_until(reader, usage, ticks);
	track_count(reader->track, METRIC_TEAM_MANAGEMENT, region, reader->now - since);
	track_count(reader->track, METRIC_FORK, region, forking ? reader->now - since : 0);
	reader->forked = false;
}

static void take_fork_or_join(struct reader *reader, const struct event *event)
{
	if (reader->study->trace->sampled)
		return;
	if (event->kind == EVENT_FORK)
		spend_until(reader, reader->stack.items[reader->stack.count - 1].usage,
			    event->ticks);
	else if (reader->left_usage)
		manage_team(reader, reader->left_usage, event->ticks, false);
	reader->forked = event->kind == EVENT_FORK;
}

static ALWAYS_INLINE void enter(struct reader *reader, const struct event *event)
{
	struct track *track = reader->track;

	if (unlikely(reader->forked))
		manage_team(reader, usage_of(track, event->node), event->ticks, true);
	uint32_t usage = arrive(reader, event->node, event->ticks);

	track->usages.items[usage].visits++;
	vector_push(&reader->stack,
		    (struct open_region){ usage, event->role, reader->now, track->timeline.count,
					  track->steps.count });
}

static void leave_world_call(struct reader *reader, struct open_region *region)
{
	bool init = region->role == CALL_INIT;

	write_call(reader, region);
	steps_append(reader->track,
		     (struct step){
			     STEP_COLLECTIVE, init ? COLLECTIVE_INIT : COLLECTIVE_FINALIZE,
			     STEP_BLOCKS,
			     .collective = { WORLD_GROUP, NO_ROOT, region->enter, reader->now } });
	if (init)
		reader->track->init_position = region->position;
}

static ALWAYS_INLINE void leave(struct reader *reader, uint64_t ticks)
{
	struct track *track = reader->track;

	if (unlikely(reader->stack.count == 1))
		return;
	struct open_region *region = &reader->stack.items[--reader->stack.count];
	depart(reader, region->usage, ticks);
	if (unlikely(joins_world(region)))
		leave_world_call(reader, region);
	if (region->call_step)
		((struct step *)spool_edit(&track->steps, region->call_step - 1))->call.leave =
			reader->now;
	else if (region->role == CALL_TEST)
		note_polls(track, &track->usages.items[region->usage],
			   (struct polls){ region->enter, reader->now - region->enter,
					   region->position });
}

/* The polls go first, and the gaps between them join the time that follows. */
static void take_polls(struct reader *reader, const struct event *event)
{
	struct track *track = reader->track;
	uint32_t usage = arrive(reader, event->node, MIN(event->polls.first_ticks, event->ticks));
	uint64_t room = event->ticks - MIN(reader->now, event->ticks);
	struct polls polls = { reader->now, MIN(event->polls.inside_ticks, room),
			       track->timeline.count };

	track->usages.items[usage].visits += event->polls.count;
	note_polls(track, &track->usages.items[usage], polls);
	depart(reader, usage, reader->now + polls.inside_ticks);
}

static bool may_hold_steps(const struct reader *reader, const struct open_region *region)
{
	node_id node = reader->track->usages.items[region->usage].activity;

	return region->steps_before == reader->track->steps.count && !joins_world(region) &&
	       node_frame(&reader->study->result->tree, node)->paradigm != PARADIGM_USER;
}

/* An operation outside any call, or after a call within its call, takes no time. */
static void write_instant_call(struct reader *reader, uint32_t usage, uint64_t ticks)
{
	spend_until(reader, usage, ticks);
	write_call(reader, &(struct open_region){ usage, CALL_TEST, reader->now,
						  reader->track->timeline.count });
}

static ALWAYS_INLINE void take_operation(struct reader *reader, const struct event *event)
{
	struct open_region *region = &reader->stack.items[reader->stack.count - 1];

	if (!region->call_step && may_hold_steps(reader, region))
		write_call(reader, region);
	else if (unlikely(!region->call_step || region->call_step != reader->latest_call_step))
		write_instant_call(reader, region->usage, event->ticks);
	steps_write(reader->writer, reader->track, &reader->track->usages.items[region->usage],
		    event);
}

static void take_sample(struct reader *reader, const struct event *event)
{
	const struct study *study = reader->study;
	bool between_calls =
		study->trace->sampled && reader->stack.count == 1 &&
		node_frame(&study->result->tree, event->node)->paradigm == PARADIGM_USER;
	struct sample_sum sum = { ROOT_NODE, event->node, event->role == SAMPLE_TAKEN };

	if (event->role == SAMPLE_BLOCKED)
		sum.blocked_ns = event->sample.cpu_ns;
	else if (event->role == SAMPLE_RUNNABLE)
		sum.starved_ns = event->sample.cpu_ns;
	else
		sum.cpu_ns = event->sample.cpu_ns;
	samples_add(between_calls ? &reader->fresh_samples : &reader->track->samples, sum);
}

static void take_file_access(struct reader *reader, const struct event *event)
{
	uint32_t usage = reader->stack.items[reader->stack.count - 1].usage;
	node_id node = reader->track->usages.items[usage].activity;

	track_count(reader->track, METRIC_BYTES_READ, node, event->file.read);
	track_count(reader->track, METRIC_BYTES_WRITTEN, node, event->file.written);
}

static void take_count(struct reader *reader, const struct event *event)
{
	if (event->count.metric < reader->study->result->metrics.count)
		track_count(reader->track, event->count.metric, event->node, event->count.amount);
}

static ALWAYS_INLINE void take_event(struct reader *reader, const struct event *event)
{
	if (event->kind == EVENT_ENTER)
		enter(reader, event);
	else if (event->kind == EVENT_LEAVE)
		leave(reader, event->ticks);
	else if (event->kind >= EVENT_SEND && event->kind <= EVENT_WINDOW_EPOCH)
		take_operation(reader, event);
	else if (event->kind == EVENT_SAMPLE)
		take_sample(reader, event);
	else if (event->kind == EVENT_POLLS)
		take_polls(reader, event);
	else if (event->kind == EVENT_FILE_ACCESS)
		take_file_access(reader, event);
	else if (event->kind == EVENT_COUNT)
		take_count(reader, event);
	else if (event->kind == EVENT_FORK || event->kind == EVENT_JOIN)
		take_fork_or_join(reader, event);
	else if (event->kind == EVENT_DEVICE_WAIT || event->kind == EVENT_DEVICE_IDLE)
		stalls_take(reader->study, reader->track, event);
}

static void characterise_sampling(struct track *track)
{
	uint64_t count = 0;
	double cpu_ns = 0, starved_ns = 0;

	vector_each(sum, &track->samples) {
		count += sum->count;
		cpu_ns += sum->count ? sum->cpu_ns : 0;
		starved_ns += sum->starved_ns;
	}
	track->sample_period_ns = count ? MAX(cpu_ns / count, 1) : USUAL_SAMPLE_PERIOD_NS;
	track->stretch = cpu_ns > 0 ? 1 + starved_ns / cpu_ns : 1;
}

static struct reader *reader_open(struct study *study, struct step_writer *writer, location_id id)
{
	struct reader *reader = allocate(1, sizeof *reader);
	struct track *track = &study->tracks[id];

	reader->study = study;
	reader->track = track;
	reader->sampled = study->trace->sampled &&
			  study->result->locations.items[id].kind != LOCATION_DEVICE_STREAM;
	reader->writer = writer;
	reader->stream = study->trace->open(study->trace, id);
	if (study->warp_count)
		reader->warper =
			(struct warper){ &study->warps[id * WARP_LIMIT], study->warp_count };
	reader->now = track->begin = warper_apply(&reader->warper, track->begin);
	spool_init(&track->timeline, &study->spill, sizeof(struct timeline_entry));
	spool_init(&track->steps, &study->spill, sizeof(struct step));
	vector_push(&reader->stack, (struct open_region){ usage_of(track, ROOT_NODE) });
	return reader;
}

static void reader_close(struct reader *reader)
{
	struct track *track = reader->track;
	uint64_t end = warper_apply(&reader->warper, track->end);

	reader->study->trace->close(reader->stream);
	while (reader->stack.count > 1)
		leave(reader, end);
	if (reader->sampled)
		close_segment(reader, segment_usage(reader, ROOT_NODE), end);
	track->end = reader->now;
	characterise_sampling(track);
	vector_release(&reader->stack);
	table_release(&reader->fresh_samples);
	table_release(&reader->segment_usages);
	free(reader);
}

static bool reader_refill(struct reader *reader)
{
	reader->next_event = 0;
	reader->event_count =
		reader->study->trace->read(reader->stream, reader->events, BATCH_EVENTS);
	for (size_t i = 0; reader->warper.warp_count && i < reader->event_count; i++) {
		struct event *event = &reader->events[i];
		uint64_t corrected = warper_apply(&reader->warper, event->ticks);
		if (event->kind == EVENT_POLLS)
			event->polls.first_ticks += corrected - event->ticks;
		event->ticks = corrected;
	}
	progress_advance(reader->event_count);
	return reader->event_count && !reader->study->spill.failure;
}

/* Takes the events up to `limit`. Returns false if the stream ends first. */
static bool reader_advance(struct reader *reader, uint64_t limit)
{
	do {
		const struct event *end = reader->events + reader->event_count;
		for (const struct event *event = reader->events + reader->next_event; event < end;
		     event++) {
			if (unlikely(event->ticks > limit)) {
				reader->next_event = event - reader->events;
				return true;
			}
			take_event(reader, event);
		}
	} while (reader_refill(reader));
	return false;
}

/* A rank's threads are read in step, because one may finish a request that another started. */
static void digest_rank(void *context, size_t rank, unsigned worker)
{
	struct study *study = context;
	location_id first = study->rank_starts[rank];
	size_t count = study->rank_starts[rank + 1] - first;
	scoped(free_pointer) struct reader **readers = allocate(count, sizeof *readers);
	scoped(step_writer_release) struct step_writer writer = { study->trace };
	scoped(vector_release) time_heap heap = { 0 };

	(void)worker;
	for (uint32_t i = 0; i < count; i++)
		heap_push(&heap, (struct heap_entry){ study->tracks[first + i].begin, i });
	while (heap.count) {
		uint32_t i = heap.items[0].id;
		struct reader *reader = readers[i] ?: reader_open(study, &writer, first + i);
		readers[i] = reader;
		heap_pop(&heap);
		if (reader_advance(reader, heap.count ? heap.items[0].ticks : UINT64_MAX))
			heap_push(&heap, (struct heap_entry){
						 reader->events[reader->next_event].ticks, i });
		else
			reader_close(reader);
	}
}

struct error *digest_trace(struct study *study)
{
	study_clear_tracks(study);
	progress_begin("reading events", study->trace->event_estimate);
	parallel_for(study->rank_count, study->options->jobs, digest_rank, study);
	if (study->warp_count) {
		study->start_ticks = UINT64_MAX;
		for (location_id id = 0; id < study->location_count; id++)
			study->start_ticks = MIN(study->start_ticks, study->tracks[id].begin);
	}
	return spill_error(&study->spill);
}
