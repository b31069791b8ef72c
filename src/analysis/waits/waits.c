#include "analysis/waits/waits.h"

#include "analysis/waits/local_waits.h"
#include "analysis/waits/one_sided.h"
#include "base/text.h"

struct observation {
	struct wait_finder finder;
	struct one_sided one_sided;
};

static const struct {
	enum wait_kind kind;
	metric_id completion;
} collective_waits[] = {
	[COLLECTIVE_BARRIER] = { WAIT_BARRIER, METRIC_BARRIER_COMPLETION },
	[COLLECTIVE_ALL_TO_ALL] = { WAIT_ALL_TO_ALL, METRIC_ALL_TO_ALL_COMPLETION },
	[COLLECTIVE_ALL_TO_ALL_VARYING] = { WAIT_VARYING_ALL_TO_ALL, METRIC_NONE },
	[COLLECTIVE_ONE_TO_ALL] = { WAIT_BROADCAST, METRIC_NONE },
	[COLLECTIVE_ALL_TO_ONE] = { WAIT_REDUCE, METRIC_NONE },
	[COLLECTIVE_SCAN] = { WAIT_SCAN, METRIC_NONE },
	[COLLECTIVE_NEIGHBOURS] = { WAIT_NEIGHBOURS, METRIC_NONE },
	[COLLECTIVE_INIT] = { WAIT_NONE, METRIC_INIT_COMPLETION },
	[COLLECTIVE_FINALIZE] = { WAIT_FINALIZE, METRIC_NONE },
	[COLLECTIVE_MANAGEMENT] = { WAIT_MANAGEMENT, METRIC_NONE },
	[COLLECTIVE_WINDOW_CREATE] = { WAIT_WINDOW_CREATE, METRIC_NONE },
	[COLLECTIVE_WINDOW_FENCE] = { WAIT_FENCE, METRIC_NONE },
	[COLLECTIVE_WINDOW_FREE] = { WAIT_WINDOW_FREE, METRIC_NONE },
};
_Static_assert(COUNT_OF(collective_waits) == COLLECTIVE_KIND_COUNT, "row missing");

static ALWAYS_INLINE struct claim *claim_for_side(struct wait_finder *finder,
						  const struct lane *lane, enum wait_kind kind,
						  const struct action *action,
						  const struct side *cause)
{
	uint64_t since = lane_waiting_since(lane);

	if (!cause->state || cause->enter <= since)
		return NULL;
	return claim_wait(finder, lane, kind, action->step, cause, since, cause->enter);
}

static void see_received(struct wait_finder *finder, struct matcher *matcher,
			 const struct lane *lane, const struct action *action)
{
	const struct message *message = action->message;

	if (!message->send.state)
		return;
	struct overview *overview =
		&finder->study->tracks[lane->location].overviews[LAYER_MESSAGES];
	if (!overview_absorbs_message(overview, lane->call.leave))
		overview_add(overview, (struct stretch){ false, METRIC_RECEIVES, lane->node,
							 message->send.location, 1,
							 message->send.enter, lane->call.leave });
	wrong_order_check(&finder->waiters[lane->location].late_senders, finder->ledger,
			  &matcher->groups, message, lane->location);
	struct claim *claim =
		claim_for_side(finder, lane, WAIT_LATE_SENDER, action, &message->send);
	if (claim) {
		claim->empty = !(message->send.flags & STEP_SENDS);
		claim->group = message->group;
		claim->sender = message->sender;
	}
}

/* Scalasca sees no late receiver in MPI_Sendrecv. */
static bool is_beyond_classic(const struct study *study, const struct lane *lane)
{
	return study->options->classic &&
	       starts_with(node_name(&study->result->tree, lane->node), "MPI_Sendrecv");
}

static void see_sent(struct wait_finder *finder, const struct lane *lane,
		     const struct action *action)
{
	const struct side *send = action->side, *post = &action->message->post;
	struct claim *best = &finder->waiters[lane->location].claim;

	if (!lane_may_wait_for_post(lane) || !post->state || post->enter >= lane->call.leave ||
	    is_beyond_classic(finder->study, lane))
		return;
	/* Of two sends that waited equally long, the one started last counts. */
	if (best->kind == WAIT_LATE_RECEIVER && best->until == post->enter &&
	    best->started < send->mark)
		best->kind = WAIT_NONE;
	struct claim *claim = claim_for_side(finder, lane, WAIT_LATE_RECEIVER, action, post);
	if (claim) {
		claim->empty = !(send->flags & STEP_SENDS);
		claim->started = send->mark;
	}
}

static void see_probed(struct wait_finder *finder, const struct lane *lane,
		       const struct action *action)
{
	claim_for_side(finder, lane, WAIT_PROBE, action, &action->message->send);
}

static void add_to_instance(struct wait_finder *finder, struct collective *collective,
			    const struct lane *lane, const struct claim *claim)
{
	struct wait_instance *instance = &collective->instance;
	double ticks = claim->until - claim->since;

	instance->seconds += ticks;
	if (ticks > collective->longest_wait) {
		collective->longest_wait = ticks;
		instance->waiter = lane->location;
		instance->awaited = claim->cause.location;
		instance->node = lane->node;
		instance->begin = study_since_start(finder->study, claim->since);
	}
	ledger_offer_worst(finder->ledger,
			   ledger_origin(finder->ledger, claim->kind, instance->node), *instance);
}

static struct claim *claim_for_collective(struct wait_finder *finder, const struct lane *lane,
					  const struct action *action)
{
	struct collective *collective = action->collective;
	const struct member *member = action_member(action);
	bool blocks = member->start.flags & STEP_BLOCKS;

	if (member->cause == NO_MEMBER)
		return NULL;
	const struct side *cause = &collective->members[member->cause].start;
	enum wait_kind kind =
		member->is_held_up ? WAIT_HELD_UP : collective_waits[collective->kind].kind;
	struct claim *claim = claim_wait(
		finder, lane, blocks ? kind : WAIT_NONBLOCKING_COLLECTIVE, action->step, cause,
		blocks ? MAX(member->start.ticks, lane->call.enter) : lane_waiting_since(lane),
		MIN(cause->ticks, member->end));
	if (!claim)
		return NULL;
	claim->sync = collective->sync;
	claim->sharers = collective->takers - 1;
	if (blocks && !member->is_held_up)
		add_to_instance(finder, collective, lane, claim);
	return claim;
}

/* Whether each member that takes part has a point of its own, whether or not it waits. */
static bool meet_at_once(const struct study *study, const struct collective *collective)
{
	enum wait_kind kind = collective_waits[collective->kind].kind;

	if (collective->kind != COLLECTIVE_INIT &&
	    wait_treatment(kind, study->options->classic) < WAIT_SYNCHRONISES)
		return false;
	return collective->held || (collective->causal && collective->pattern != PATTERN_PREFIX);
}

static struct point add_collective_point(struct wait_finder *finder, const struct lane *lane,
					 const struct collective *collective,
					 const struct member *member)
{
	const struct side *cause = member->cause == NO_MEMBER
					   ? &member->start
					   : &collective->members[member->cause].start;
	uint64_t tail_from = MAX(MIN(cause->ticks, member->end), collective->first_end);
	uint64_t tail = member->end - MIN(tail_from, member->end);
	bool everyone =
		collective->takers == collective->size && collective->pattern != PATTERN_FROM_ROOT;

	ledger_add_part(finder->ledger, collective_waits[collective->kind].completion,
			lane->location, lane->node, tail);
	struct point point = { member->start.mark,
			       0,
			       lane->call.leave - lane->call.enter - tail,
			       lane->node,
			       everyone ? collective->group : cause->location,
			       collective->sync,
			       everyone ? INVOLVES_GROUP : INVOLVES_PARTNER };
	ledger_add_point(finder->ledger, lane->location, point);
	return point;
}

static void see_collective(struct observation *observation, const struct lane *lane,
			   const struct action *action)
{
	struct wait_finder *finder = &observation->finder;
	const struct collective *collective = action->collective;
	const struct member *member = action_member(action);
	bool meets = member->takes_part && member->start.flags & STEP_BLOCKS &&
		     meet_at_once(finder->study, collective);
	struct claim *claim = claim_for_collective(finder, lane, action);

	if (meets) {
		struct point point = add_collective_point(finder, lane, collective, member);
		if (claim) {
			claim->has_point = true;
			claim->point = point;
		}
	}
	if (collective->kind == COLLECTIVE_WINDOW_FENCE)
		one_sided_see_fence(&observation->one_sided, finder->ledger, lane, collective,
				    claim);
	if (collective->kind == COLLECTIVE_FINALIZE &&
	    member == &collective->members[collective->last]) {
		finder->ledger->last_finalizer = lane->location;
		finder->ledger->finalize_mark = member->start.mark;
	}
}

static __attribute__((noinline)) void see_leave(struct wait_finder *finder, struct matcher *matcher,
						const struct lane *lane)
{
	struct waiter *waiter = &finder->waiters[lane->location];
	struct claim *claim = &waiter->claim;

	uint64_t ticks = claim_settle(finder, matcher, lane);

	if (claim->kind == WAIT_LATE_SENDER)
		*wrong_order_remember(&waiter->late_senders, claim->cause.ticks) =
			(struct late_sender){ claim->cause.ticks, ticks,	 lane->node,
					      claim->group,	  claim->sender, claim->empty };
	claim->kind = WAIT_NONE;
}

/* On an ideal network, only the time between calls passes, and the time until a source is ready. */
static ALWAYS_INLINE void keep_ideal_time(struct waiter *waiter, const struct lane *lane,
					  const struct action *action)
{
	if (action->kind == ACTION_ENTER) {
		waiter->ideal_now += lane->call.enter - MIN(waiter->latest_leave, lane->call.enter);
		waiter->latest_leave = MAX(waiter->latest_leave, lane->call.leave);
	} else if (action->kind == ACTION_POLLS) {
		waiter->ideal_now -= MIN(action->polls.inside_ticks, waiter->ideal_now);
	} else if (action->kind == ACTION_START) {
		action->side->stamp = waiter->ideal_now;
	}
}

static __attribute__((noinline)) void see_completion(struct observation *observation,
						     struct matcher *matcher,
						     const struct lane *lane,
						     const struct action *action)
{
	struct wait_finder *finder = &observation->finder;
	struct waiter *waiter = &finder->waiters[lane->location];
	uint64_t source = action_source_stamp(action);

	waiter->ideal_now = MAX(waiter->ideal_now, source);
	if (action->kind == ACTION_SENT)
		see_sent(finder, lane, action);
	else if (action->kind == ACTION_PROBED)
		see_probed(finder, lane, action);
	else if (action->kind == ACTION_COLLECTIVE)
		see_collective(observation, lane, action);
	else if (action->role == MESSAGE_DATA)
		see_received(finder, matcher, lane, action);
	else
		one_sided_see_received(&observation->one_sided, lane, action->message);
}

/* Most actions need little. What is heavy stays out of line, or they would all pay for its frame.
 */
static void see(void *self, struct matcher *matcher, const struct lane *lane,
		const struct action *action)
{
	struct observation *observation = self;
	struct wait_finder *finder = &observation->finder;
	struct one_sided *one_sided = &observation->one_sided;
	struct waiter *waiter = &finder->waiters[lane->location];

	if (unlikely(lane->role == CALL_HELD)) {
		if (action->kind == ACTION_HELD)
			local_waits_see(finder, matcher, lane, action);
		return;
	}
	keep_ideal_time(waiter, lane, action);
	switch (action->kind) {
	case ACTION_ENTER:
		if (one_sided->recent_calls)
			one_sided_see_enter(one_sided, lane);
		break;
	case ACTION_START:
		if (action->message && action->role != MESSAGE_DATA)
			one_sided_see_start(one_sided, action);
		else if (action->collective && action->role == COLLECTIVE_WINDOW_CREATE)
			one_sided_see_create(one_sided, finder->study, lane);
		break;
	case ACTION_SENT:
	case ACTION_RECEIVED:
	case ACTION_PROBED:
	case ACTION_COLLECTIVE:
		see_completion(observation, matcher, lane, action);
		break;
	case ACTION_WINDOW:
		one_sided_see_window(one_sided, finder, lane, action);
		break;
	case ACTION_LEAVE:
		if (waiter->claim.kind != WAIT_NONE)
			see_leave(finder, matcher, lane);
		break;
	default:
		break;
	}
}

struct mismatches find_waits(struct ledger *ledger)
{
	struct study *study = ledger->study;
	scoped(free_pointer) struct waiter *waiters =
		allocate(study->location_count, sizeof *waiters);
	struct observation observation = { { study, ledger, waiters } };

	for (location_id id = 0; id < study->location_count; id++)
		waiters[id].latest_leave = study->start_ticks;
	struct mismatches mismatches =
		replay(study, &(struct observer){ { &observation }, see }, "finding waits");
	postings_flush(&ledger->postings);
	for (location_id id = 0; id < study->location_count; id++) {
		uint64_t end = study->tracks[id].end;
		uint64_t ideal_end =
			waiters[id].ideal_now + end - MIN(waiters[id].latest_leave, end);
		if (study_is_actor(study, id))
			ledger->ideal_end = MAX(ledger->ideal_end, ideal_end);
		vector_release(&waiters[id].late_senders.list);
		spool_rest(&study->tracks[id].points);
	}
	one_sided_release(&observation.one_sided);
	return mismatches;
}
