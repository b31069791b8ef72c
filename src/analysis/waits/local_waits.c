#include "analysis/waits/local_waits.h"

/* For a stretch of a master's time, `own_span` is the size of its team, and 0 in serial code. */
static void see_stretch(struct wait_finder *finder, struct wait wait, struct hold hold)
{
	uint64_t width = finder->study->tracks[wait.cause].teamwork.width;
	uint64_t busy = MAX(hold.own_span, 1);

	if (width <= busy)
		return;
	wait.waiter = NO_LOCATION;
	wait.sharers = width - busy;
	ledger_log(finder->ledger, &wait, (struct window){ hold.cause_span });
}

/* A wait for several holders of a lock is one instance. */
static void count_instance(struct wait_finder *finder, const struct wait *wait, bool goes_on)
{
	uint64_t *so_far = &finder->waiters[wait->waiter].held_ticks;

	*so_far += wait->ticks;
	ledger_add(finder->ledger, wait, goes_on ? 0 : *so_far, METRIC_NONE);
	if (goes_on)
		return;
	ledger_offer_worst(
		finder->ledger, wait->origin,
		(struct wait_instance){ .waiter = wait->waiter,
					.awaited = wait->cause,
					.begin = study_since_start(
						finder->study, wait->begin + wait->ticks - *so_far),
					.seconds = *so_far });
	*so_far = 0;
}

void local_waits_see(struct wait_finder *finder, struct matcher *matcher, const struct lane *lane,
		     const struct action *action)
{
	enum wait_kind kind = action->role;
	enum treatment treatment = wait_treatment(kind, finder->study->options->classic);
	struct hold hold = action->hold;

	if (treatment == WAIT_IGNORED)
		return;
	struct wait wait = { mark_at(lane->call.position, 1),
			     mark_at(hold.cause_position, 0),
			     .begin = lane->call.enter,
			     .ticks = lane->call.leave - lane->call.enter,
			     .span = lane->call.leave - lane->call.enter,
			     .waiter = lane->location,
			     .cause = action->step,
			     .origin = ledger_origin(finder->ledger, kind, lane->node),
			     .sharers = action->sharers };
	if (kind == WAIT_SERIAL || kind == WAIT_LIMITED) {
		see_stretch(finder, wait, hold);
		return;
	}
	if (wait.ticks && wait_kinds[kind].metric != METRIC_NONE)
		count_instance(finder, &wait, action->flags & STEP_GOES_ON);
	if (treatment < WAIT_SYNCHRONISES)
		return;
	ledger_log(finder->ledger, &wait, (struct window){ hold.cause_span, hold.own_span });
	if (wait.ticks && !is_by_proxy(kind))
		ledger_add_point(finder->ledger, wait.waiter,
				 (struct point){ wait.mark, wait.ticks, 0, lane->node, NO_LOCATION,
						 ++matcher->latest_sync, INVOLVES_PARTNER_ALONE });
}

static bool works_for(const struct study *study, location_id worker, location_id master)
{
	const struct teamwork *teamwork = &study->tracks[worker].teamwork;

	return worker != master && teamwork->regions && teamwork->master == master;
}

/* In serial code all workers are idle alike, and in a small team those that it often lacks. */
static double idle_weight(const struct study *study, location_id worker, location_id master,
			  bool limited)
{
	uint64_t all = study->tracks[master].teamwork.regions;

	if (!works_for(study, worker, master))
		return 0;
	return limited ? all - MIN(study->tracks[worker].teamwork.regions, all) : 1;
}

static void move_to_workers(struct study *study, location_id master, struct amount *amount)
{
	uint32_t rank = study->result->locations.items[master].rank;
	location_id first = study->rank_starts[rank], end = study->rank_starts[rank + 1];
	bool limited = amount->metric == METRIC_LIMITED_PARALLELISM;
	double weights = 0;

	for (location_id id = first; id < end; id++)
		weights += idle_weight(study, id, master, limited);
	if (!weights)
		return;
	for (location_id id = first; id < end; id++) {
		double part = amount->value * idle_weight(study, id, master, limited) / weights;
		track_count(&study->tracks[id], METRIC_IDLE_THREADS, amount->node, part);
		track_count(&study->tracks[id], METRIC_LIMITED_PARALLELISM, amount->node,
			    limited ? part : 0);
	}
	amount->value = 0;
}

void place_idle_threads(struct study *study)
{
	for (location_id id = 0; id < study->location_count; id++) {
		struct track *track = &study->tracks[id];
		for (size_t i = 0; track->teamwork.width && i < track->amounts.count; i++) {
			struct amount *amount = &track->amounts.items[i];
			if (amount->metric == METRIC_IDLE_THREADS ||
			    amount->metric == METRIC_LIMITED_PARALLELISM)
				move_to_workers(study, id, amount);
		}
	}
}
