#include "analysis/causes/delays.h"

#include "analysis/causes/charges.h"
#include "base/progress.h"

enum {
	PROGRESS_WAITS = 1 << 12
};

/* A cost below this many ticks is not passed on, so that chains do not grow without end. */
static const double DUST = 1e-4;

/* What a location's waits between two marks owe to one origin, for each of their ticks. */
struct debt {
	mark begin, end;
	uint32_t origin;
	double rate;
	double fed; /* the largest share of such a wait that one wait for a message has */
};

struct debtor {
	VECTOR(struct debt) debts;
	mark latest_wait; /* that has been charged; only those before it can still take debts */
	struct bookmark bookmark;
};

struct excess {
	activity_id activity;
	double ticks;
};

/* What the wait in hand carries for one origin. */
struct cost {
	uint32_t origin;
	double direct, inherited;
};

struct delays {
	struct study *study;
	struct ledger *ledger;
	struct groups groups;
	struct shortcut_store shortcuts;
	struct debtor *debtors;
	uint64_t windows_left;
	struct workload waiter, cause;
	struct contrasts contrasts;
	charge_table charges;

	VECTOR(struct excess) excesses;
	VECTOR(struct cost) costs;
	size_t *cost_guesses, *debt_guesses; /* by origin: where its entry was last */
};

static struct cost *cost_of(struct delays *delays, uint32_t origin)
{
	size_t *index = &delays->cost_guesses[origin];

	if (*index >= delays->costs.count || delays->costs.items[*index].origin != origin) {
		*index = delays->costs.count;
		vector_push(&delays->costs, (struct cost){ origin });
	}
	return &delays->costs.items[*index];
}

/* Fills `costs`, and returns the share of the wait that made another wait for a message. */
static double inherit(struct delays *delays, const struct wait *wait)
{
	size_t kept = 0;
	double fed = 0;

	delays->costs.count = 0;
	if (wait->waiter == NO_LOCATION ||
	    is_by_proxy(delays->ledger->origins.items[wait->origin].kind))
		return 0;
	struct debtor *debtor = &delays->debtors[wait->waiter];
	vector_each(debt, &debtor->debts) {
		if (wait->mark <= debt->begin)
			continue;
		if (wait->mark < debt->end) {
			cost_of(delays, debt->origin)->inherited += debt->rate * wait->ticks;
			fed = MAX(fed, debt->fed);
		}
		debtor->debts.items[kept++] = *debt;
	}
	debtor->debts.count = kept;
	debtor->latest_wait = wait->mark;
	return fed;
}

static void add_debt(struct delays *delays, struct debtor *debtor, struct debt debt)
{
	size_t *index = &delays->debt_guesses[debt.origin];
	struct debt *same = *index < debtor->debts.count ? &debtor->debts.items[*index] : NULL;

	if (same && same->origin == debt.origin && same->begin == debt.begin &&
	    same->end == debt.end) {
		same->rate += debt.rate;
		same->fed = MAX(same->fed, debt.fed);
	} else {
		*index = debtor->debts.count;
		vector_push(&debtor->debts, debt);
	}
}

static void measure_intervals(struct delays *delays, const struct wait *wait)
{
	struct interval pair[2] = { { wait->waiter, wait->mark },
				    { wait->cause, wait->cause_mark } };

	for (int i = 0; i < 2; i++) {
		uint64_t *guess = &delays->debtors[pair[i].location].bookmark.point;
		*guess = pair[i].inner_end = points_before(
			&delays->study->tracks[pair[i].location].points, pair[i].end, *guess);
	}
	intervals_find_starts(&delays->groups, &delays->shortcuts, pair);
	workload_measure(&delays->waiter, &delays->shortcuts, &pair[0]);
	workload_measure(&delays->cause, &delays->shortcuts, &pair[1]);
}

static void measure_spans(struct delays *delays, const struct wait *wait, struct window window)
{
	location_id waiter = wait->waiter == NO_LOCATION ? wait->cause : wait->waiter;

	workload_measure_span(&delays->waiter, delays->study, waiter,
			      &delays->debtors[waiter].bookmark,
			      mark_at(mark_position(wait->mark), 0), wait->begin, window.own_span);
	workload_measure_span(&delays->cause, delays->study, wait->cause,
			      &delays->debtors[wait->cause].bookmark, wait->cause_mark,
			      wait->begin + wait->ticks, window.cause_span);
}

/*
 * Fills `excesses` and returns their sum. Two ranks may do the same work between different calls,
 * so the time between calls is compared as a whole, and samples later tell what the excess was.
 */
static double find_excesses(struct delays *delays, const struct wait *wait)
{
	const struct study *study = delays->study;
	int64_t sum = 0, between_calls = 0;

	delays->excesses.count = 0;
	vector_each(activity, &delays->cause.activities) {
		int64_t excess = delays->cause.ticks[*activity] - delays->waiter.ticks[*activity];
		if (is_segment(study, *activity)) {
			between_calls += delays->cause.ticks[*activity];
		} else if (excess > 0) {
			vector_push(&delays->excesses, (struct excess){ *activity, excess });
			sum += excess;
		}
	}
	if (!between_calls)
		return sum;
	vector_each(activity, &delays->waiter.activities)
		between_calls -= is_segment(study, *activity) ? delays->waiter.ticks[*activity] : 0;
	if (between_calls <= 0)
		return sum;
	uint32_t contrast = contrasts_add(&delays->contrasts, &delays->cause, &delays->waiter,
					  between_calls, wait);
	vector_push(&delays->excesses,
		    (struct excess){ study->first_segment + contrast, between_calls });
	return (double)sum + between_calls;
}

static ALWAYS_INLINE struct charge *charge_of(struct delays *delays, location_id location,
					      uint32_t origin, activity_id activity)
{
	return table_row(&delays->charges, map_pair(location, origin), activity,
			 (struct charge){ location, origin, activity });
}

static ALWAYS_INLINE void charge(struct delays *delays, location_id location, activity_id activity,
				 const struct cost *cost, double share)
{
	struct charge *row = charge_of(delays, location, cost->origin, activity);

	row->direct += cost->direct * share;
	row->long_term += cost->inherited * share;
}

static void leave_unexplained(struct delays *delays, const struct wait *wait, struct cost cost)
{
	node_id node = delays->ledger->origins.items[wait->origin].node;

	if (cost.direct + cost.inherited <= 0)
		return;
	charge(delays, wait->cause, ROOT_NODE, &cost, 1);
	track_count(
		&delays->study->tracks[wait->waiter == NO_LOCATION ? wait->cause : wait->waiter],
		METRIC_DELAY_UNEXPLAINED, node, cost.direct + cost.inherited);
}

/* The cause's waits in its interval that were charged too early, which only a cycle brings about.
 */
static uint64_t waits_out_of_reach(struct delays *delays)
{
	const struct interval *interval = &delays->cause.interval;
	struct spool *points = &delays->study->tracks[interval->location].points;
	mark reach = delays->debtors[interval->location].latest_wait;
	uint64_t ticks = 0;

	for (uint64_t i = interval->inner_end;
	     i > interval->inner_begin && point_at(points, i - 1)->mark >= reach; i--)
		ticks += point_at(points, i - 1)->wait;
	return MIN(ticks, delays->cause.waited);
}

/* A wait that began before the cause's interval owes only for the part inside. */
static void pass_on(struct delays *delays, uint32_t origin, double rate, double fed)
{
	const struct workload *cause = &delays->cause;
	struct debtor *debtor = &delays->debtors[cause->interval.location];
	struct debt debt = { cause->begin, cause->interval.end, origin, rate, fed };

	if (cause->cut) {
		double inside = 1 - (double)cause->cut / cause->cut_wait;
		add_debt(delays, debtor,
			 (struct debt){ debt.begin, debt.begin + 2, origin, rate * inside });
		debt.begin++;
	}
	add_debt(delays, debtor, debt);
}

/* Shares the costs out over the excesses and the cause's waits, which sum to `total`. */
static void share_costs(struct delays *delays, const struct wait *wait, double total, double fed)
{
	const struct workload *cause = &delays->cause;
	double lost = cause->waited ? waits_out_of_reach(delays) : 0;

	vector_each(cost, &delays->costs) {
		double sum = cost->direct + cost->inherited;
		if (total <= 0 || sum <= 0 || (sum < DUST && cost->origin != wait->origin)) {
			leave_unexplained(delays, wait, *cost);
			continue;
		}
		double rate = sum / total;
		vector_each(excess, &delays->excesses)
			charge(delays, wait->cause, excess->activity, cost, excess->ticks / total);
		leave_unexplained(delays, wait, (struct cost){ cost->origin, rate * lost });
		if (cause->waited > lost)
			pass_on(delays, cost->origin, rate, fed);
	}
}

/* Idleness is counted at all that the cause did meanwhile, its waits too. */
static void charge_idleness(struct delays *delays, const struct wait *wait, double rate)
{
	const struct workload *cause = &delays->cause;
	struct spool *points = &delays->study->tracks[wait->cause].points;

	vector_each(excess, &delays->excesses)
		charge_of(delays, wait->cause, wait->origin, excess->activity)->idleness +=
			rate * excess->ticks;
	for (uint64_t i = cause->interval.inner_begin; i < cause->interval.inner_end; i++) {
		const struct point *point = point_at(points, i);
		uint64_t cut = point->mark == cause->begin + 1 ? cause->cut : 0;
		if (point->wait > cut && point->mark >= cause->begin && cause->waited)
			charge_of(delays, wait->cause, wait->origin, point->node)->idleness +=
				rate * (point->wait - cut);
	}
}

static void charge_hold(struct delays *delays, const struct wait *wait, struct window window)
{
	const struct wait_kind_row *kind =
		&wait_kinds[delays->ledger->origins.items[wait->origin].kind];

	inherit(delays, wait);
	measure_spans(delays, wait, window);
	double total = find_excesses(delays, wait) + delays->cause.waited;
	double ticks = wait->waiter == NO_LOCATION ? total * wait->sharers : wait->ticks;
	cost_of(delays, wait->origin)->direct = ticks;
	share_costs(delays, wait, total, 0);
	if (kind->idleness && total > 0)
		charge_idleness(delays, wait, ticks / total);
}

static void charge_wait(struct delays *delays, const struct wait *wait)
{
	const struct origin *origin = &delays->ledger->origins.items[wait->origin];
	const struct message_wait_metrics *message = wait_kinds[origin->kind].message;
	struct track *track = &delays->study->tracks[wait->waiter];
	double fed = inherit(delays, wait);

	measure_intervals(delays, wait);
	double total = find_excesses(delays, wait) + delays->cause.waited;
	/* A message can be late for reasons that lie before the interval. */
	double explained = message || !total ? MIN(wait->ticks, total) : wait->ticks;
	cost_of(delays, wait->origin)->direct = explained;
	leave_unexplained(delays, wait, (struct cost){ wait->origin, wait->ticks - explained });
	share_costs(delays, wait, total, message && total > 0 ? explained / total : 0);
	if (!message)
		return;
	track_count(track, message->propagating, origin->node, fed * wait->ticks);
	if (total > 0)
		track_count(track, message->indirect, origin->node,
			    explained / total * delays->cause.waited);
}

static void delays_init(struct delays *delays, struct ledger *ledger)
{
	struct study *study = ledger->study;

	*delays = (struct delays){ study, ledger, { study }, { study }, .contrasts = { study } };
	delays->windows_left = ledger->windows.count;
	delays->debtors = allocate(study->location_count, sizeof *delays->debtors);
	for (location_id id = 0; id < study->location_count; id++)
		delays->debtors[id] =
			(struct debtor){ .latest_wait = UINT64_MAX, .bookmark.point = UINT64_MAX };
	delays->cost_guesses = allocate(ledger->origins.count, sizeof *delays->cost_guesses);
	delays->debt_guesses = allocate(ledger->origins.count, sizeof *delays->debt_guesses);
	workload_init(&delays->waiter, study);
	workload_init(&delays->cause, study);
}

static void delays_release(struct delays *delays)
{
	for (location_id id = 0; id < delays->study->location_count; id++)
		vector_release(&delays->debtors[id].debts);
	free(delays->debtors);
	free(delays->cost_guesses);
	free(delays->debt_guesses);
	groups_release(&delays->groups);
	shortcut_store_release(&delays->shortcuts);
	workload_release(&delays->waiter);
	workload_release(&delays->cause);
	contrasts_release(&delays->contrasts);
	table_release(&delays->charges);
	vector_release(&delays->excesses);
	vector_release(&delays->costs);
}

static void follow(struct delays *delays, const struct wait *wait)
{
	enum wait_kind kind = delays->ledger->origins.items[wait->origin].kind;
	bool explained = wait_treatment(kind, delays->study->options->classic) == WAIT_EXPLAINED;

	if (!is_within_rank(kind)) {
		if (explained)
			charge_wait(delays, wait);
		return;
	}
	const struct window *window = spool_read(&delays->ledger->windows, --delays->windows_left);
	if (explained && wait_kinds[kind].delay != METRIC_NONE &&
	    (wait->ticks || window->cause_span))
		charge_hold(delays, wait, *window);
}

void find_delays(struct ledger *ledger)
{
	const struct study *study = ledger->study;
	scoped(delays_release) struct delays delays;

	delays_init(&delays, ledger);
	progress_begin("finding causes", ledger->log.count);
	for (uint64_t i = ledger->log.count; i-- && !study->spill.failure;) {
		const struct wait *wait = spool_read(&ledger->log, i);
		follow(&delays, wait);
		if (i % PROGRESS_WAITS == 0)
			progress_advance(PROGRESS_WAITS);
	}
	charges_publish(&delays.charges, ledger, &delays.contrasts);
}
