#include "analysis/waits/claims.h"

static bool beats(enum wait_kind kind, uint64_t ticks, const struct claim *best, bool classic)
{
	uint64_t best_ticks = best->until - best->since;

	if (kind == WAIT_LATE_RECEIVER && best->kind == WAIT_LATE_SENDER)
		return !classic && outweighs_sure_wait(ticks, best_ticks);
	if (kind == WAIT_LATE_SENDER && best->kind == WAIT_LATE_RECEIVER)
		return classic || !outweighs_sure_wait(best_ticks, ticks);
	return best->kind == WAIT_NONE || ticks > best_ticks;
}

struct claim *claim_wait(struct wait_finder *finder, const struct lane *lane, enum wait_kind kind,
			 uint32_t step, const struct side *cause, uint64_t since, uint64_t until)
{
	struct claim *best = &finder->waiters[lane->location].claim;
	bool classic = finder->study->options->classic;

	until = MIN(until, lane->call.leave);
	if (until <= since || cause->location == lane->location || !lane_may_wait(lane))
		return NULL;
	if (lane->polls.inside_ticks)
		kind = WAIT_POLLING;
	if (wait_treatment(kind, classic) == WAIT_IGNORED ||
	    !beats(kind, until - since, best, classic))
		return NULL;
	*best = (struct claim){
		kind, since, until, step, *cause, .sharers = 1, .part = METRIC_NONE
	};
	return best;
}

/* Only polls and their sleeps are waiting. In the rest the program may have worked. */
static uint64_t ticks_waited(const struct lane *lane, const struct claim *claim)
{
	const struct polls *polls = &lane->polls;
	uint64_t enter = lane->call.enter;

	if (!polls->inside_ticks)
		return claim->until - claim->since;
	if (claim->until >= enter)
		return polls->inside_ticks + claim->until - enter;
	return (double)polls->inside_ticks * (claim->until - polls->begin) / (enter - polls->begin);
}

/* The critical path goes on from the cause's call. Scalasca leaves out just the wait instead. */
static uint64_t span_off_path(const struct study *study, const struct lane *lane,
			      const struct claim *claim)
{
	uint64_t since = lane_waiting_since(lane);

	if (study->options->classic)
		return claim->until - claim->since;
	return MAX(MIN(claim->cause.enter, claim->until), since) - since;
}

/* The part of a call up to where its partner left, after which the two go their own ways. */
static int64_t before_tail(uint64_t enter, uint64_t leave, uint64_t partner_leave)
{
	return MIN(leave, partner_leave) - enter;
}

static void add_pair_of_points(struct ledger *ledger, struct matcher *matcher,
			       const struct lane *lane, const struct claim *claim,
			       const struct wait *wait)
{
	const struct side *cause = &claim->cause;
	uint32_t sync = claim->sync ?: ++matcher->latest_sync;
	enum involvement involvement = claim->sync ? INVOLVES_PARTNER : INVOLVES_PARTNER_ALONE;
	int64_t own = before_tail(lane->call.enter, lane->call.leave, cause->leave);

	if (claim->kind != WAIT_LATE_SENDER && claim->kind != WAIT_LATE_RECEIVER)
		own = MAX(own + (int64_t)lane->polls.inside_ticks, (int64_t)wait->ticks);
	ledger_add_point(ledger, lane->location,
			 (struct point){ wait->mark, wait->ticks, own, lane->node, cause->location,
					 sync, involvement });
	ledger_add_point(ledger, cause->location,
			 (struct point){ cause->mark, 0,
					 before_tail(cause->enter, cause->leave, lane->call.leave),
					 cause->node, lane->location, sync, involvement });
}

static metric_id tally_of(const struct claim *claim)
{
	const struct message_wait_metrics *message = wait_kinds[claim->kind].message;

	if (!message)
		return METRIC_NONE;
	return claim->empty ? message->empty_count : message->count;
}

/* A wait in a loop that polls at two places is one, but each place has its part of the time. */
static void book_where_spent(struct ledger *ledger, const struct lane *lane,
			     const struct claim *claim, struct wait wait)
{
	uint64_t whole_ticks = wait.ticks;

	if (claim->kind == WAIT_POLLING && lane->beside_ticks) {
		struct wait beside = wait;
		beside.ticks = (double)MIN(wait.ticks, lane->polls.inside_ticks) *
			       lane->beside_ticks / lane->polls.inside_ticks;
		beside.origin = ledger_origin(ledger, claim->kind, lane->beside_node);
		beside.span = 0;
		if (beside.ticks)
			ledger_add(ledger, &beside, 0, METRIC_NONE);
		wait.begin += beside.ticks;
		wait.ticks -= beside.ticks;
		wait.span -= MIN(beside.ticks, wait.span);
	}
	ledger_add(ledger, &wait, whole_ticks, tally_of(claim));
}

uint64_t claim_settle(struct wait_finder *finder, struct matcher *matcher, const struct lane *lane)
{
	struct study *study = finder->study;
	struct claim *claim = &finder->waiters[lane->location].claim;
	struct wait wait = {
		.mark = lane->polls.inside_ticks ? mark_at(lane->polls.position, 0)
						 : mark_at(lane->call.position, claim->step),
		.cause_mark = claim->cause.mark,
		.begin = claim->since,
		.ticks = ticks_waited(lane, claim),
		.span = span_off_path(study, lane, claim),
		.waiter = lane->location,
		.cause = claim->cause.location,
		.sharers = claim->sharers,
	};

	if (!wait.ticks)
		return 0;
	wait.origin = ledger_origin(finder->ledger, claim->kind, lane->node);
	book_where_spent(finder->ledger, lane, claim, wait);
	if (claim->kind != WAIT_POLLING)
		ledger_add_part(finder->ledger, claim->part, lane->location, lane->node,
				MIN(claim->part_ticks, wait.ticks));
	ledger_offer_worst(finder->ledger, wait.origin,
			   (struct wait_instance){ .waiter = wait.waiter,
						   .awaited = wait.cause,
						   .begin = study_since_start(study, claim->since),
						   .seconds = wait.ticks });
	if (wait_treatment(claim->kind, study->options->classic) < WAIT_SYNCHRONISES)
		return wait.ticks;
	ledger_log(finder->ledger, &wait, (struct window){ 0 });
	claim->point.wait = wait.ticks;
	if (claim->has_point && claim->point.mark == wait.mark)
		ledger_add_point(finder->ledger, wait.waiter, claim->point);
	else
		add_pair_of_points(finder->ledger, matcher, lane, claim, &wait);
	return wait.ticks;
}
