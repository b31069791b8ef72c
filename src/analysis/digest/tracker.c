#include "analysis/digest/poll_sleeps.h"
#include "analysis/digest/tracking.h"
#include "analysis/profile/segment_shares.h"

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

static void take_poll_sleeps(struct tracker *tracker, uint64_t until)
{
	struct track *track = tracker->track;

	if (until > tracker->now &&
	    is_polling(tracker, &track->usages.items[tracker->latest_usage]))
		tracker->now += poll_sleeps_take(tracker->study, track, &tracker->fresh_samples,
						 until - tracker->now);
}

static ALWAYS_INLINE void close_segment(struct tracker *tracker, uint32_t index, uint64_t ticks)
{
	if (unlikely(tracker->fresh_samples.count))
		take_poll_sleeps(tracker, ticks);
	struct usage *usage = &tracker->track->usages.items[index];

	usage->guess = tracker->running ?: usage->guess;
	tracker->running = ROOT_NODE;
	spend_until(tracker, index, ticks);
	usage->visits++;
	if (unlikely(tracker->fresh_samples.count))
		file_fresh_samples(tracker, usage->activity);
}

/* A timed region's own time after one call is a segment, however often it is entered. */
static uint32_t region_usage(struct tracker *tracker, node_id region)
{
	return segment_usage(tracker, region | SEGMENT_INSIDE);
}

static void stop_timed_region(struct tracker *tracker, uint64_t ticks)
{
	close_segment(tracker, region_usage(tracker, tracker->timed_region), ticks);
	tracker->timed_region = ROOT_NODE;
}

static void take_region_time(struct tracker *tracker, const struct event *event)
{
	if (is_in_call(tracker) || !tracker->sampled)
		return;
	if (event->role == LAP_BEGINS) {
		if (event->ticks > tracker->now)
			stop_timed_region(tracker, event->ticks);
		tracker->timed_region = event->node;
		return;
	}
	uint64_t room = event->ticks - MIN(tracker->now, event->ticks);
	tracker->timed_region = event->node;
	stop_timed_region(tracker, event->role == LAP_PART
					   ? tracker->now + MIN(event->duration, room)
					   : event->ticks);
}

/* Charges the time until `node` begins, and returns its usage. */
static ALWAYS_INLINE uint32_t arrive(struct tracker *tracker, node_id node, uint64_t ticks)
{
	struct track *track = tracker->track;
	bool between_calls = !is_in_call(tracker) && tracker->sampled;

	if (unlikely(tracker->timed_region))
		stop_timed_region(tracker, ticks);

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
		spend_until(tracker, innermost(tracker)->usage, ticks);
	return tracker->latest_usage = next_usage;
}

static ALWAYS_INLINE void depart(struct tracker *tracker, uint32_t usage, uint64_t ticks)
{
	spend_until(tracker, usage, ticks);
	if (!is_in_call(tracker)) {
		tracker->latest_usage = usage;
		tracker->latest_call = tracker->track->usages.items[usage].activity;
	}
}

static void note_polls(struct tracker *tracker, uint32_t index, struct polls polls)
{
	const struct track *track = tracker->track;
	struct usage *usage = &track->usages.items[index];

	if (tracker->polled[0] != index) {
		tracker->polled[1] = tracker->polled[0];
		tracker->polled[0] = index;
	}
	if (usage->polls_after_step != track->steps.count || !usage->polls_ticks) {
		usage->polls_after_step = track->steps.count;
		usage->polls_begin = polls.begin;
		usage->polls_position = polls.position;
		usage->polls_ticks = 0;
	}
	usage->polls_ticks += polls.inside_ticks;
}

static void write_polls(struct track *track, const struct usage *usage, enum polls_role role)
{
	steps_append(track, (struct step){ STEP_POLLS, role, .node = usage->activity,
					   .polls = { usage->polls_begin, usage->polls_ticks,
						      usage->polls_position } });
}

/* A loop may test for one thing and probe for another. NULL if it polls at one place only. */
static const struct usage *polled_beside(const struct tracker *tracker, uint32_t index)
{
	uint32_t other = tracker->polled[tracker->polled[0] == index];
	const struct usage *usage = &tracker->track->usages.items[other];

	return other != index && is_polling(tracker, usage) ? usage : NULL;
}

static void write_call(struct tracker *tracker, struct open_region *region)
{
	struct track *track = tracker->track;
	struct usage *usage = &track->usages.items[region->usage];
	bool polled = region->role == CALL_TEST && is_polling(tracker, usage);
	const struct usage *beside = polled ? polled_beside(tracker, region->usage) : NULL;
	struct step *step = spool_append(&track->steps);

	track->communicates = true;
	step->kind = STEP_CALL;
	step->role = region->role;
	step->flags = 0;
	step->node = usage->activity;
	step->call.enter = step->call.leave = region->enter;
	step->call.position = region->position;
	tracker->latest_call_step = region->call_step = track->steps.count;
	if (!polled)
		return;
	poll_sleeps_join(tracker->study, track, usage);
	write_polls(track, usage, POLLS_OWN);
	if (beside)
		write_polls(track, beside, POLLS_BESIDE);
}

static bool joins_world(const struct open_region *region)
{
	return region->role == CALL_INIT || region->role == CALL_FINALIZE;
}

static ALWAYS_INLINE struct open_region *open_region(struct tracker *tracker, node_id node,
						     uint8_t role, uint64_t ticks)
{
	struct track *track = tracker->track;
	uint32_t usage = arrive(tracker, node, ticks);
	struct open_region *region = vector_append(&tracker->stack);

	region->usage = usage;
	region->role = role;
	region->enter = tracker->now;
	region->position = track->timeline.count;
	region->steps_before = track->steps.count;
	region->call_step = 0;
	return region;
}

struct open_region *tracker_open(struct tracker *tracker, node_id node, uint8_t role,
				 uint64_t ticks)
{
	return open_region(tracker, node, role, ticks);
}

static ALWAYS_INLINE void enter(struct tracker *tracker, const struct event *event)
{
	uint8_t role = likely(event->role <= CALL_TASKWAIT) ? event->role : CALL_OTHER;
	uint32_t usage = open_region(tracker, event->node, role, event->ticks)->usage;

	tracker->track->usages.items[usage].visits++;
	if (unlikely(role >= CALL_TEAM_BARRIER))
		teams_begin_idling(tracker);
}

void tracker_pass(struct tracker *tracker, node_id node, uint64_t ticks)
{
	if (is_in_call(tracker) || !tracker->sampled) {
		spend_until(tracker, innermost(tracker)->usage, ticks);
		return;
	}
	arrive(tracker, node, ticks);
	tracker->latest_call = node;
}

void tracker_spend_as(struct tracker *tracker, activity_id activity, uint64_t ticks)
{
	struct track *track = tracker->track;

	usage_of(track, activity); /* for device_queues_note_runners() */
	struct usage *usage = &track->usages.items[innermost(tracker)->usage];
	usage->ticks += ticks;
	tracker->now += ticks;
	draw_until(tracker, usage->guess, METRIC_TIME, tracker->now);
	timeline_add_slice(&track->timeline, activity, ticks);
}

void tracker_run_inside(struct tracker *tracker, node_id node)
{
	tracker->latest_call = node | SEGMENT_INSIDE;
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

	if (unlikely(!is_in_call(tracker)))
		return;
	if (unlikely(innermost(tracker)->role >= CALL_TEAM_BARRIER))
		teams_end_idling(tracker, ticks);
	struct open_region *region = &tracker->stack.items[--tracker->stack.count];
	depart(tracker, region->usage, ticks);
	if (unlikely(tracker->launch_depth > tracker->stack.count)) {
		tracker->launch = present_moment(tracker);
		tracker->launch_depth = 0;
	}
	if (unlikely(joins_world(region)))
		leave_world_call(tracker, region);
	else if (unlikely(region->role == CALL_PROBE) && !region->call_step &&
		 may_hold_steps(tracker, region))
		leave_silent_probe(tracker, region);
	if (region->call_step)
		((struct step *)spool_edit(&track->steps, region->call_step - 1))->call.leave =
			tracker->now;
	else if (region->role == CALL_TEST)
		note_polls(tracker, region->usage,
			   (struct polls){ region->enter, tracker->now - region->enter,
					   region->position });
}

static void leave_task(struct tracker *tracker, uint64_t ticks)
{
	struct open_region task = *innermost(tracker);
	node_id node = region_node(tracker, &task);

	if (tracker->timed_region)
		stop_timed_region(tracker, ticks);
	if (tracker->sampled)
		close_segment(tracker, segment_usage(tracker, node | SEGMENT_INSIDE), ticks);
	else
		spend_until(tracker, task.usage, ticks);
	tracker->stack.count--;
	tracker->floor = task.outer_floor;
	tracker->latest_usage = task.usage;
	tracker->latest_call = node;
}

void tracker_unwind(struct tracker *tracker, size_t depth, uint64_t ticks)
{
	while (tracker->stack.count > depth)
		if (is_in_call(tracker))
			leave(tracker, ticks);
		else
			leave_task(tracker, ticks);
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
	if (event->kind == EVENT_POLLS)
		note_polls(tracker, usage, polls);
	else
		count_brief_waits(tracker, event->role, event->node, polls.inside_ticks);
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
	struct open_region *region = innermost(tracker);

	if (!region->call_step && may_hold_steps(tracker, region))
		write_call(tracker, region);
	else if (unlikely(!region->call_step || region->call_step != tracker->latest_call_step))
		write_instant_call(tracker, region->usage, event->ticks);
	steps_write(&tracker->siblings->writer, tracker->track,
		    &tracker->track->usages.items[region->usage], event);
}

static void take_file_access(struct tracker *tracker, const struct event *event)
{
	node_id node = region_node(tracker, innermost(tracker));

	track_count(tracker->track, METRIC_BYTES_READ, node, event->file.read);
	track_count(tracker->track, METRIC_BYTES_WRITTEN, node, event->file.written);
}

static void take_count(struct tracker *tracker, const struct event *event)
{
	if (event->count.metric < tracker->study->result->metrics.count)
		track_count(tracker->track, event->count.metric, event->node, event->count.amount);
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
		samples_take(tracker, event);
	else if (event->kind == EVENT_POLLS || event->kind == EVENT_BRIEF_WAITS)
		take_polls(tracker, event);
	else if (event->kind == EVENT_REGION_TIME)
		take_region_time(tracker, event);
	else if (event->kind == EVENT_FILE_ACCESS)
		take_file_access(tracker, event);
	else if (event->kind == EVENT_COUNT)
		take_count(tracker, event);
	else if (event->kind >= EVENT_FORK && event->kind <= EVENT_TASK_END)
		teams_take(tracker, event);
	else if (event->kind == EVENT_SIGNAL || event->kind == EVENT_AWAIT)
		thread_waits_take(tracker, event);
	else if (event->kind >= EVENT_LAUNCH && event->kind <= EVENT_WORK_END)
		device_queues_take(tracker, event);
}

void tracker_take(struct tracker *tracker, const struct event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_event(tracker, &events[i]);
}

void tracker_run_out(struct tracker *tracker)
{
	struct track *track = tracker->track;

	tracker_unwind(tracker, 1, track->end);
	if (tracker->timed_region)
		stop_timed_region(tracker, track->end);
	if (tracker->sampled)
		close_segment(tracker, segment_usage(tracker, ROOT_NODE), track->end);
	track->end = tracker->now;
}
