#include "analysis/tracker.h"

#include "analysis/naps.h"
#include "analysis/spread.h"
#include "analysis/stalls.h"

enum {
	USUAL_SAMPLE_PERIOD_NS = 4000000
};

struct open_region {
	uint32_t usage;
	uint8_t role;
	uint64_t enter, position;
	uint64_t steps_before; /* the location's, as it was entered */
	uint64_t call_step;    /* the index of its STEP_CALL plus 1, once it has one */
};

struct tracker {
	struct study *study;
	struct track *track;
	struct step_writer *writer;
	bool sampled; /* a device's queue never is: between its calls it does nothing */

	uint64_t latest_call_step; /* as in struct open_region */
	uint64_t now;		   /* the timeline reaches this far */
	uint64_t drawn;		   /* and the strip of code this far */
	node_id running;	   /* by the latest sample since `now`, or ROOT_NODE */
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
	return table_index(&track->usages, activity, 0,
			   (struct usage){ activity, .guess = activity });
}

static ALWAYS_INLINE void draw_until(struct tracker *tracker, node_id node, metric_id metric,
				     uint64_t ticks)
{
	if (ticks <= tracker->drawn)
		return;
	strip_add_code(&tracker->track->strips[LAYER_CODE], node, metric, tracker->drawn, ticks);
	tracker->drawn = ticks;
}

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

static ALWAYS_INLINE void spend_until(struct tracker *tracker, uint32_t index, uint64_t ticks)
{
	struct usage *usage = &tracker->track->usages.items[index];
	uint64_t spent = ticks > tracker->now ? ticks - tracker->now : 0;

	usage->ticks += spent;
	tracker->now += spent;
	draw_until(tracker, usage->guess, METRIC_TIME, tracker->now);
	timeline_add_slice(&tracker->track->timeline, usage->activity, spent);
}

static uint32_t new_segment_usage(struct tracker *tracker, struct segment segment)
{
	activity_id activity = study_segment(tracker->study, segment.from, segment.to);
	node_id scope = segment_scope(&tracker->study->result->tree, segment);

	return table_index(&tracker->track->usages, activity, 0,
			   (struct usage){ activity, .guess = scope });
}

static uint32_t segment_usage(struct tracker *tracker, node_id to)
{
	node_id from = tracker->latest_call;

	return *table_row(&tracker->segment_usages, from, to,
			  new_segment_usage(tracker, (struct segment){ from, to }));
}

static void file_fresh_samples(struct tracker *tracker, activity_id segment)
{
	vector_each(sum, &tracker->fresh_samples) {
		sum->segment = segment;
		samples_add(&tracker->track->samples, *sum);
		timeline_add_sample(&tracker->track->timeline, ENTRY_SAMPLE, sum->node,
				    sum->cpu_ns + sum->blocked_ns);
		timeline_add_sample(&tracker->track->timeline, ENTRY_STARVED, sum->node,
				    sum->starved_ns);
		map_remove(&tracker->fresh_samples.rows, ROOT_NODE, sum->node);
	}
	tracker->fresh_samples.count = 0;
}

static bool is_polling(const struct tracker *tracker, const struct usage *usage)
{
	return usage->polls_ticks && usage->polls_after_step == tracker->track->steps.count &&
	       !tracker->study->options->classic;
}

static void take_naps(struct tracker *tracker, uint64_t until)
{
	struct track *track = tracker->track;

	if (until > tracker->now &&
	    is_polling(tracker, &track->usages.items[tracker->latest_usage]))
		tracker->now += naps_take(tracker->study, track, &tracker->fresh_samples,
					  until - tracker->now);
}

static ALWAYS_INLINE void close_segment(struct tracker *tracker, uint32_t index, uint64_t ticks)
{
	if (unlikely(tracker->fresh_samples.count))
		take_naps(tracker, ticks);
	struct usage *usage = &tracker->track->usages.items[index];

	usage->guess = tracker->running ?: usage->guess;
	tracker->running = ROOT_NODE;
	spend_until(tracker, index, ticks);
	usage->visits++;
	if (unlikely(tracker->fresh_samples.count))
		file_fresh_samples(tracker, usage->activity);
}

/* Charges the time until `node` begins, and returns its usage. */
static ALWAYS_INLINE uint32_t arrive(struct tracker *tracker, node_id node, uint64_t ticks)
{
	struct track *track = tracker->track;
	bool between_calls = tracker->stack.count == 1 && tracker->sampled;
	struct usage *latest = &track->usages.items[tracker->latest_usage];

	if (unlikely(latest->next_node != node || (between_calls && !latest->next_segment_usage))) {
		uint32_t next = usage_of(track, node);
		uint32_t segment = between_calls ? segment_usage(tracker, node) : 0;
		latest = &track->usages.items[tracker->latest_usage];
		latest->next_node = node;
		latest->next_usage = next;
		latest->next_segment_usage = segment;
	}
	uint32_t next_usage = latest->next_usage; /* closing a segment may move the usages */
	if (between_calls)
		close_segment(tracker, latest->next_segment_usage, ticks);
	else
		spend_until(tracker, tracker->stack.items[tracker->stack.count - 1].usage, ticks);
	return tracker->latest_usage = next_usage;
}

static ALWAYS_INLINE void depart(struct tracker *tracker, uint32_t usage, uint64_t ticks)
{
	spend_until(tracker, usage, ticks);
	tracker->left_usage = usage;
	if (tracker->stack.count == 1) {
		tracker->latest_usage = usage;
		tracker->latest_call = tracker->track->usages.items[usage].activity;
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

static void write_call(struct tracker *tracker, struct open_region *region)
{
	struct track *track = tracker->track;
	struct usage *usage = &track->usages.items[region->usage];
	bool polled = region->role == CALL_TEST && is_polling(tracker, usage);
	struct step *step = spool_append(&track->steps);

	step->kind = STEP_CALL;
	step->role = region->role;
	step->flags = 0;
	step->node = usage->activity;
	step->call.enter = step->call.leave = region->enter;
	step->call.position = region->position;
	tracker->latest_call_step = region->call_step = track->steps.count;
	if (!polled)
		return;
	naps_join_polls(tracker->study, track, usage);
	steps_append(track,
		     (struct step){ STEP_POLLS, .polls = { usage->polls_begin, usage->polls_ticks,
							   usage->polls_position } });
}

static bool joins_world(const struct open_region *region)
{
	return region->role == CALL_INIT || region->role == CALL_FINALIZE;
}

/* The time from a fork to its parallel region, and from there to the join, is the region's. */
static void manage_team(struct tracker *tracker, uint32_t usage, uint64_t ticks, bool forking)
{
	node_id region = tracker->track->usages.items[usage].activity;
	uint64_t since = tracker->now;

	spend_until(tracker, usage, ticks);
	track_count(tracker->track, METRIC_TEAM_MANAGEMENT, region, tracker->now - since);
	track_count(tracker->track, METRIC_FORK, region, forking ? tracker->now - since : 0);
	tracker->forked = false;
}

static void take_fork_or_join(struct tracker *tracker, const struct event *event)
{
	if (tracker->study->trace->sampled)
		return;
	if (event->kind == EVENT_FORK)
		spend_until(tracker, tracker->stack.items[tracker->stack.count - 1].usage,
			    event->ticks);
	else if (tracker->left_usage)
		manage_team(tracker, tracker->left_usage, event->ticks, false);
	tracker->forked = event->kind == EVENT_FORK;
}

static ALWAYS_INLINE void enter(struct tracker *tracker, const struct event *event)
{
	struct track *track = tracker->track;

	if (unlikely(tracker->forked))
		manage_team(tracker, usage_of(track, event->node), event->ticks, true);
	uint32_t usage = arrive(tracker, event->node, event->ticks);

	track->usages.items[usage].visits++;
	vector_push(&tracker->stack,
		    (struct open_region){ usage, event->role, tracker->now, track->timeline.count,
					  track->steps.count });
}

static void leave_world_call(struct tracker *tracker, struct open_region *region)
{
	bool init = region->role == CALL_INIT;

	write_call(tracker, region);
	steps_append(tracker->track,
		     (struct step){
			     STEP_COLLECTIVE, init ? COLLECTIVE_INIT : COLLECTIVE_FINALIZE,
			     STEP_BLOCKS,
			     .collective = { WORLD_GROUP, NO_ROOT, region->enter, tracker->now } });
	if (init)
		tracker->track->init_position = region->position;
}

static ALWAYS_INLINE bool may_hold_steps(const struct tracker *tracker,
					 const struct open_region *region)
{
	node_id node = tracker->track->usages.items[region->usage].activity;

	return region->steps_before == tracker->track->steps.count && !joins_world(region) &&
	       node_frame(&tracker->study->result->tree, node)->paradigm != PARADIGM_USER;
}

/* Other tools do not record what a probe found. The next receive tells. */
static void leave_silent_probe(struct tracker *tracker, struct open_region *region)
{
	write_call(tracker, region);
	steps_append(tracker->track, (struct step){ STEP_NOTHING, .flags = STEP_AWAITS_RECEIVE });
}

static ALWAYS_INLINE void leave(struct tracker *tracker, uint64_t ticks)
{
	struct track *track = tracker->track;

	if (unlikely(tracker->stack.count == 1))
		return;
	struct open_region *region = &tracker->stack.items[--tracker->stack.count];
	depart(tracker, region->usage, ticks);
	if (unlikely(joins_world(region)))
		leave_world_call(tracker, region);
	else if (unlikely(region->role == CALL_PROBE) && !region->call_step &&
		 may_hold_steps(tracker, region))
		leave_silent_probe(tracker, region);
	if (region->call_step)
		((struct step *)spool_edit(&track->steps, region->call_step - 1))->call.leave =
			tracker->now;
	else if (region->role == CALL_TEST)
		note_polls(track, &track->usages.items[region->usage],
			   (struct polls){ region->enter, tracker->now - region->enter,
					   region->position });
}

/* The polls go first, and the gaps between them join the time that follows. */
static void take_polls(struct tracker *tracker, const struct event *event)
{
	struct track *track = tracker->track;
	uint32_t usage = arrive(tracker, event->node, MIN(event->polls.first_ticks, event->ticks));
	uint64_t room = event->ticks - MIN(tracker->now, event->ticks);
	struct polls polls = { tracker->now, MIN(event->polls.inside_ticks, room),
			       track->timeline.count };

	track->usages.items[usage].visits += event->polls.count;
	note_polls(track, &track->usages.items[usage], polls);
	depart(tracker, usage, tracker->now + polls.inside_ticks);
}

/* An operation outside any call, or after a call within its call, takes no time. */
static void write_instant_call(struct tracker *tracker, uint32_t usage, uint64_t ticks)
{
	spend_until(tracker, usage, ticks);
	write_call(tracker, &(struct open_region){ usage, CALL_TEST, tracker->now,
						   tracker->track->timeline.count });
}

static ALWAYS_INLINE void take_operation(struct tracker *tracker, const struct event *event)
{
	struct open_region *region = &tracker->stack.items[tracker->stack.count - 1];

	if (!region->call_step && may_hold_steps(tracker, region))
		write_call(tracker, region);
	else if (unlikely(!region->call_step || region->call_step != tracker->latest_call_step))
		write_instant_call(tracker, region->usage, event->ticks);
	steps_write(tracker->writer, tracker->track, &tracker->track->usages.items[region->usage],
		    event);
}

static void take_sample(struct tracker *tracker, const struct event *event)
{
	const struct study *study = tracker->study;
	bool between_calls =
		study->trace->sampled && tracker->stack.count == 1 &&
		node_frame(&study->result->tree, event->node)->paradigm == PARADIGM_USER;
	struct sample_sum sum = { ROOT_NODE, event->node, event->role == SAMPLE_TAKEN };

	if (event->role == SAMPLE_BLOCKED)
		sum.blocked_ns = event->sample.cpu_ns;
	else if (event->role == SAMPLE_RUNNABLE)
		sum.starved_ns = event->sample.cpu_ns;
	else
		sum.cpu_ns = event->sample.cpu_ns;
	if (between_calls)
		draw_sample(tracker, event);
	samples_add(between_calls ? &tracker->fresh_samples : &tracker->track->samples, sum);
}

static void take_file_access(struct tracker *tracker, const struct event *event)
{
	uint32_t usage = tracker->stack.items[tracker->stack.count - 1].usage;
	node_id node = tracker->track->usages.items[usage].activity;

	track_count(tracker->track, METRIC_BYTES_READ, node, event->file.read);
	track_count(tracker->track, METRIC_BYTES_WRITTEN, node, event->file.written);
}

static void take_count(struct tracker *tracker, const struct event *event)
{
	if (event->count.metric < tracker->study->result->metrics.count)
		track_count(tracker->track, event->count.metric, event->node, event->count.amount);
}

/* The parts of a call's wait for a device are drawn one after another from its start. */
static void take_stall(struct tracker *tracker, const struct event *event)
{
	struct strip *strip = &tracker->track->strips[LAYER_DEVICE_WAITS];
	uint64_t begin = MAX(tracker->now, strip_end(strip));

	stalls_take(tracker->study, tracker->track, event);
	if (event->kind == EVENT_DEVICE_WAIT && !tracker->study->options->classic)
		strip_add(strip,
			  (struct stretch){ false, METRIC_GPU_WAIT, event->node, event->stall.cause,
					    1, begin, begin + event->stall.ticks });
}

static ALWAYS_INLINE void take_event(struct tracker *tracker, const struct event *event)
{
	if (event->kind == EVENT_ENTER)
		enter(tracker, event);
	else if (event->kind == EVENT_LEAVE)
		leave(tracker, event->ticks);
	else if (event->kind >= EVENT_SEND && event->kind <= EVENT_WINDOW_EPOCH)
		take_operation(tracker, event);
	else if (event->kind == EVENT_SAMPLE)
		take_sample(tracker, event);
	else if (event->kind == EVENT_POLLS)
		take_polls(tracker, event);
	else if (event->kind == EVENT_FILE_ACCESS)
		take_file_access(tracker, event);
	else if (event->kind == EVENT_COUNT)
		take_count(tracker, event);
	else if (event->kind == EVENT_FORK || event->kind == EVENT_JOIN)
		take_fork_or_join(tracker, event);
	else if (event->kind == EVENT_DEVICE_WAIT || event->kind == EVENT_DEVICE_IDLE)
		take_stall(tracker, event);
}

void tracker_take(struct tracker *tracker, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_event(tracker, &events[i]);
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

struct tracker *tracker_start(struct study *study, struct step_writer *writer, location_id id)
{
	struct tracker *tracker = allocate(1, sizeof *tracker);
	struct track *track = &study->tracks[id];
	bool is_device = study->result->locations.items[id].kind == LOCATION_DEVICE_STREAM;

	*tracker = (struct tracker){ study,
				     track,
				     writer,
				     study->trace->sampled && !is_device,
				     .now = track->begin,
				     .drawn = track->begin };
	spool_init(&track->timeline, &study->spill, sizeof(struct timeline_entry));
	spool_init(&track->steps, &study->spill, sizeof(struct step));
	track->steps.file = brief_file(study->result->locations.items[id].rank);
	vector_push(&tracker->stack, (struct open_region){ usage_of(track, ROOT_NODE) });
	return tracker;
}

void tracker_finish(struct tracker *tracker)
{
	struct track *track = tracker->track;

	while (tracker->stack.count > 1)
		leave(tracker, track->end);
	if (tracker->sampled)
		close_segment(tracker, segment_usage(tracker, ROOT_NODE), track->end);
	track->end = tracker->now;
	characterise_sampling(track);
	vector_release(&tracker->stack);
	table_release(&tracker->fresh_samples);
	table_release(&tracker->segment_usages);
	free(tracker);
}
