#include "analysis/replay/replay.h"

#include <string.h>

#include "analysis/replay/collective_patterns.h"
#include "analysis/replay/readiness.h"
#include "analysis/storage/heap.h"
#include "base/progress.h"

enum {
	/* Calls that a lane may be read ahead of the others, which saves most turns of the heap. */
	CALLS_AHEAD = 32,
	/* Actions that may queue up, in all lanes and in one, before a dependency is given up. */
	QUEUE_BUDGET = 1 << 19,
	SHORTEST_QUEUE_LIMIT = 1 << 10,
	/* Sweeps go on while one lane in so many gets further, and so few sides await a partner. */
	LANES_PER_MOVER = 4,
	OPEN_SIDES_PER_LANE = 64,
	/* Then come so many turns by time for each lane, and some more. */
	TIMED_TURNS_PER_LANE = 4,
	MORE_TIMED_TURNS = 256,
	PROGRESS_STEPS = 1 << 16,
};

/* One location's part in a message or a collective, and the action that will complete it. */
struct part {
	struct message *message;
	struct collective *collective;
	struct side *side;
	uint8_t completion, role;
};

struct replay {
	struct study *study;
	const struct observer *observer;
	struct matcher matcher;
	struct lane *lanes;
	time_heap turns;		/* of the lanes that need another */
	struct open_set requests;	/* by rank and number */
	VECTOR(struct part) open_parts; /* theirs; with no side where none is open */
	uint64_t now;			/* every call entered before this has been read */
	bool in_step; /* no lane is read ahead, because locks depend on what others do just then */
	size_t queue_limit;
	uint64_t unreported_steps;
};

static ALWAYS_INLINE void let_go(struct replay *replay, struct message *message,
				 struct collective *collective)
{
	if (message)
		message_let_go(&replay->matcher, message);
	else
		collective_let_go(&replay->matcher, collective);
}

static void add_polls(struct lane *lane, const struct action *action)
{
	struct polls own = lane->polls, more = action->polls;

	lane->beside_node = action->step;
	lane->beside_ticks = action->role == POLLS_BESIDE ? more.inside_ticks : 0;
	lane->polls = action->role == POLLS_OWN
			      ? more
			      : (struct polls){ MIN(own.begin, more.begin),
						own.inside_ticks + more.inside_ticks,
						MIN(own.position, more.position) };
}

static ALWAYS_INLINE void perform(struct replay *replay, struct lane *lane,
				  const struct action *action)
{
	const struct observer *observer = replay->observer;

	if (action->kind == ACTION_ENTER) {
		lane->call = action->call;
		lane->node = action->step;
		lane->role = action->role;
		lane->polls.inside_ticks = 0;
	} else if (action->kind == ACTION_POLLS) {
		add_polls(lane, action);
	} else if (action->kind == ACTION_START) {
		action->side->state = SIDE_REACHED;
	} else if (action->kind == ACTION_COLLECTIVE) {
		collective_judge(action->collective, &replay->matcher.groups);
	} else if (action->kind == ACTION_LEAVE) {
		lane->settled = action->next_position;
	}
	if (observer->see)
		observer->see(observer->listener.self, &replay->matcher, lane, action);
	if (action->kind >= ACTION_START && action->kind <= ACTION_COLLECTIVE)
		let_go(replay, action->message, action->collective);
}

static size_t queued(const struct lane *lane)
{
	return lane->queue.count - lane->head;
}

/* The lane's next action, to be filled in place and then submitted. */
static ALWAYS_INLINE struct action *draft(struct lane *lane, enum action_kind kind, uint8_t role,
					  uint32_t step)
{
	vector_reserve(&lane->queue, lane->queue.count + 1);
	struct action *action = &lane->queue.items[lane->queue.count];

	action->kind = kind;
	action->role = role;
	action->step = step;
	return action;
}

static ALWAYS_INLINE void submit(struct replay *replay, struct lane *lane,
				 const struct action *action)
{
	if (!queued(lane) && obstacle(&replay->matcher, replay->now, lane, action) == READY)
		perform(replay, lane, action);
	else
		lane->queue.count++;
}

/* Performs queued actions while it can, the first in any case if `force`. Returns the obstacle. */
static location_id drain(struct replay *replay, struct lane *lane, bool force)
{
	location_id blocker = READY;

	for (; queued(lane); lane->head++, force = false) {
		const struct action *action = &lane->queue.items[lane->head];
		if (!force &&
		    (blocker = obstacle(&replay->matcher, replay->now, lane, action)) != READY)
			break;
		perform(replay, lane, action);
	}
	if (lane->head && lane->head >= queued(lane)) {
		lane->queue.count = queued(lane);
		memmove(lane->queue.items, lane->queue.items + lane->head,
			lane->queue.count * sizeof *lane->queue.items);
		lane->head = 0;
	}
	return blocker;
}

/*
 * Shortens a lane's queue to `limit`, by first moving the lanes that hold it up. Only what is
 * unread, or closes a cycle, is given up.
 */
static void free_lane(struct replay *replay, struct lane *lane, size_t limit)
{
	scoped(vector_release) VECTOR(struct lane *) chain = { 0 };

	while (queued(lane) > limit) {
		struct lane *last = chain.count ? chain.items[chain.count - 1] : lane;
		size_t before = queued(last);
		location_id blocker = drain(replay, last, false);
		if (queued(last) == before && blocker != READY) {
			struct lane *next = blocker == UNREAD ? lane : &replay->lanes[blocker];
			if (next != lane && !next->is_being_freed && queued(next)) {
				next->is_being_freed = true;
				vector_push(&chain, next);
				continue;
			}
			drain(replay, last, true);
		}
		last->is_being_freed = false;
		chain.count -= last != lane;
	}
	vector_each(rest, &chain)
		(*rest)->is_being_freed = false;
}

/* A call as its steps are read. */
struct reading {
	struct replay *replay;
	struct lane *lane;
	uint64_t enter, leave, position;
	node_id node;
	uint32_t step;
};

static ALWAYS_INLINE void submit_part(const struct reading *reading, enum action_kind kind,
				      const struct part *part)
{
	struct action *action = draft(reading->lane, kind, part->role, reading->step);

	action->message = part->message;
	action->collective = part->collective;
	action->side = part->side;
	submit(reading->replay, reading->lane, action);
}

static ALWAYS_INLINE void start(const struct reading *reading, const struct step *step,
				struct part part, uint64_t ticks)
{
	struct replay *replay = reading->replay;
	struct side *side = part.side;

	side->state = SIDE_READ;
	side->flags = step->flags;
	side->node = reading->node;
	side->location = reading->lane->location;
	side->enter = reading->enter;
	side->leave = reading->leave;
	side->ticks = ticks;
	side->mark = mark_at(reading->position, reading->step);
	side->stamp = side->note = 0;
	*(part.message ? &part.message->holders : &part.collective->holders) +=
		1 + (step->flags & STEP_BLOCKS || step->request);
	submit_part(reading, ACTION_START, &part);
	if (step->flags & STEP_BLOCKS) {
		submit_part(reading, part.completion, &part);
	} else if (step->request) {
		size_t index = open_set_add(&replay->requests, reading->lane->rank, step->request);
		vector_extend(&replay->open_parts, index + 1);
		replay->open_parts.items[index] = part;
	}
}

static ALWAYS_INLINE void read_message(const struct reading *reading, const struct step *step)
{
	struct message *message =
		match_message(&reading->replay->matcher, reading->lane->rank, step);
	bool sending = step->kind == STEP_SEND;

	if (step->kind == STEP_PROBE) {
		message->holders++;
		submit_part(reading, ACTION_PROBED, &(struct part){ message });
		return;
	}
	start(reading, step,
	      (struct part){ message, NULL, sending ? &message->send : &message->post,
			     sending ? ACTION_SENT : ACTION_RECEIVED, step->role },
	      step->message.ticks);
}

static void read_collective(const struct reading *reading, const struct step *step)
{
	uint32_t member;
	struct collective *collective =
		match_collective(&reading->replay->matcher, reading->lane->rank, step, &member);
	/* A call that makes a communicator may learn only at its end who took part. */
	bool is_whole_call = step->role == COLLECTIVE_MANAGEMENT && step->flags & STEP_BLOCKS;

	if (collective)
		start(reading, step,
		      (struct part){ NULL, collective, &collective->members[member].start,
				     ACTION_COLLECTIVE, step->role },
		      is_whole_call ? reading->enter : step->collective.begin);
}

static ALWAYS_INLINE void read_done(struct reading *reading, const struct step *step)
{
	struct replay *replay = reading->replay;
	size_t index;

	for (size_t i = 0; i < step->role; i++, reading->step++)
		if (open_set_take(&replay->requests, reading->lane->rank, step->requests[i],
				  &index)) {
			struct part *part = &replay->open_parts.items[index];
			submit_part(reading, part->completion, part);
			part->side = NULL;
		}
}

static void read_window(const struct reading *reading, const struct step *step)
{
	struct action *action = draft(reading->lane, ACTION_WINDOW, step->role, reading->step);

	reading->replay->in_step |=
		step->role == EPOCH_LOCK_SHARED || step->role == EPOCH_LOCK_EXCLUSIVE;
	action->window = step->window;
	submit(reading->replay, reading->lane, action);
}

static void read_polls(const struct reading *reading, const struct step *step)
{
	struct action *action = draft(reading->lane, ACTION_POLLS, step->role, step->node);

	action->polls = step->polls;
	submit(reading->replay, reading->lane, action);
}

static void read_hold(const struct reading *reading, const struct step *step)
{
	struct action *action = draft(reading->lane, ACTION_HELD, step->role, step->cause);

	action->flags = step->flags;
	action->sharers = step->sharers;
	action->hold = step->hold;
	submit(reading->replay, reading->lane, action);
}

static ALWAYS_INLINE void read_step(struct reading *reading, const struct step *step)
{
	if (step->kind == STEP_SEND || step->kind == STEP_POST || step->kind == STEP_PROBE)
		read_message(reading, step);
	else if (step->kind == STEP_DONE)
		read_done(reading, step);
	else if (step->kind == STEP_COLLECTIVE)
		read_collective(reading, step);
	else if (step->kind == STEP_POLLS)
		read_polls(reading, step);
	else if (step->kind == STEP_WINDOW)
		read_window(reading, step);
	else if (step->kind == STEP_HOLD)
		read_hold(reading, step);
}

static void read_call(struct replay *replay, struct lane *lane)
{
	struct spool *steps = &lane->steps;
	uint64_t first_step = lane->next_step++;
	const struct step *step = spool_read(steps, first_step);
	struct reading reading = {
		replay, lane, step->call.enter, step->call.leave, step->call.position, step->node
	};
	struct action *enter = draft(lane, ACTION_ENTER, step->role, step->node);
	uint64_t next_position = UINT64_MAX;

	lane->read_until = step->call.leave;
	enter->call = step->call;
	submit(replay, lane, enter);
	for (; lane->next_step < steps->count; lane->next_step++) {
		step = spool_read(steps, lane->next_step);
		if (step->kind == STEP_CALL) {
			lane->next_enter = step->call.enter;
			next_position = step->call.position;
			break;
		}
		reading.step++;
		read_step(&reading, step);
	}
	struct action *leave = draft(lane, ACTION_LEAVE, 0, 0);
	leave->next_position = next_position;
	submit(replay, lane, leave);
	replay->unreported_steps += lane->next_step - first_step;
	if (lane->next_step == steps->count && replay->study->tracks[lane->location].communicates)
		replay->matcher.mailboxes[lane->rank].unread_lanes--;
}

#define NEVER UINT64_MAX

/* A lane may have a turn at any time. Returns when it must have the next, or NEVER. */
static uint64_t take_turn(struct replay *replay, struct lane *lane)
{
	int ahead = lane->leads && !replay->in_step ? CALLS_AHEAD : 0;

	drain(replay, lane, false);
	while (lane->next_step < lane->steps.count && queued(lane) <= replay->queue_limit &&
	       (lane->next_enter <= replay->now || (!queued(lane) && ahead-- > 0)))
		read_call(replay, lane);
	spool_narrow(&lane->steps, lane->next_step);
	if (unlikely(queued(lane) > replay->queue_limit))
		free_lane(replay, lane, replay->queue_limit);
	if (unlikely(replay->unreported_steps >= PROGRESS_STEPS)) {
		progress_advance(replay->unreported_steps);
		replay->unreported_steps = 0;
	}

	bool unread = lane->next_step < lane->steps.count;
	bool waits = queued(lane) && lane->read_until > replay->now;
	return MIN(unread ? MIN(lane->next_enter, NEVER - 1) : NEVER,
		   waits ? lane->read_until : NEVER);
}

/* A lane that never waits would run ever further ahead, and fill the memory with its messages. */
static bool may_sweep(const struct replay *replay)
{
	return !replay->in_step &&
	       replay->matcher.open_sides <= OPEN_SIDES_PER_LANE * replay->study->location_count;
}

/*
 * Gives all lanes a turn in the order of their numbers. With many, that is several times faster
 * than the order of time, in which each turn misses the caches. Returns whether to do it again.
 */
static bool sweep(struct replay *replay)
{
	time_heap *turns = &replay->turns;
	uint64_t earliest = NEVER;
	size_t movers = 0;

	turns->count = 0;
	for (location_id id = 0; id < replay->study->location_count; id++) {
		struct lane *lane = &replay->lanes[id];
		uint64_t step = lane->next_step, next_turn = take_turn(replay, lane);
		movers += lane->next_step != step;
		earliest = MIN(earliest, next_turn);
		if (next_turn != NEVER)
			vector_push(turns, (struct heap_entry){ next_turn, id });
	}
	replay->now = MAX(replay->now, earliest);
	return may_sweep(replay) && movers * LANES_PER_MOVER > replay->study->location_count;
}

/* Lets those that are behind catch up. */
static void take_turns_by_time(struct replay *replay)
{
	time_heap *turns = &replay->turns;
	size_t count = TIMED_TURNS_PER_LANE * replay->study->location_count + MORE_TIMED_TURNS;

	heap_arrange(turns);
	for (; turns->count && (count || !may_sweep(replay)); count -= count > 0) {
		struct heap_entry turn = turns->items[0];
		replay->now = MAX(replay->now, turn.ticks);
		if ((turn.ticks = take_turn(replay, &replay->lanes[turn.id])) != NEVER)
			heap_replace_first(turns, turn);
		else
			heap_pop(turns);
	}
}

/* Returns the number of steps. */
static uint64_t line_up(struct replay *replay)
{
	struct study *study = replay->study;
	uint64_t total = 0, busy_lanes = 0;

	for (location_id id = 0; id < study->location_count; id++) {
		const struct track *track = &study->tracks[id];
		struct lane *lane = &replay->lanes[id];
		*lane = (struct lane){ id, study->result->locations.items[id].rank,
				       .settled = UINT64_MAX, .steps = spool_view(&track->steps) };
		if (!lane->steps.count)
			continue;

		struct call first = ((const struct step *)spool_read(&lane->steps, 0))->call;
		lane->next_enter = first.enter;
		lane->settled = first.position;
		replay->matcher.mailboxes[lane->rank].unread_lanes += track->communicates;
		total += lane->steps.count;
		busy_lanes++;
	}
	for (location_id id = 0; id < study->location_count; id++)
		replay->lanes[id].leads =
			replay->matcher.mailboxes[replay->lanes[id].rank].unread_lanes <= 1;
	replay->queue_limit = MAX(QUEUE_BUDGET / MAX(busy_lanes, 1), SHORTEST_QUEUE_LIMIT);
	return total;
}

static void wind_up(struct replay *replay)
{
	replay->now = UINT64_MAX;
	for (location_id id = 0; id < replay->study->location_count; id++)
		free_lane(replay, &replay->lanes[id], 0);
	for (location_id id = 0; id < replay->study->location_count; id++) {
		vector_release(&replay->lanes[id].queue);
		spool_rest(&replay->lanes[id].steps);
	}
	vector_each(part, &replay->open_parts)
		if (part->side)
			let_go(replay, part->message, part->collective);
	matcher_release(&replay->matcher);
	open_set_release(&replay->requests);
	vector_release(&replay->open_parts);
	vector_release(&replay->turns);
	free(replay->lanes);
}

struct mismatches replay(struct study *study, const struct observer *observer, const char *stage)
{
	struct replay replay = { study, observer,
				 .lanes = allocate(study->location_count, sizeof *replay.lanes) };

	matcher_init(&replay.matcher, study, observer->listener);
	progress_begin(stage, line_up(&replay));
	do {
		while (sweep(&replay))
			;
		take_turns_by_time(&replay);
	} while (replay.turns.count);
	wind_up(&replay);
	return replay.matcher.mismatches;
}
