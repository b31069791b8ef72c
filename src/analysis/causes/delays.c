#include "analysis/causes/delays.h"

#include "analysis/causes/charges.h"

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
};

/* What the wait in hand carries for one origin. */
struct cost {
	uint32_t origin;
	double direct, inherited;
};

struct delays {
	struct study *study;
	struct ledger *ledger;
	struct histories histories;
	struct debtor *debtors;
	struct contrasts contrasts;
	charge_table charges;
	size_t *cost_guesses, *debt_guesses; /* by origin: where its entry was last */

	/* Of the wait in hand. */
	const struct wait *wait;
	const struct excess *excess;
	VECTOR(struct term) work; /* the time between calls goes by the name of its contrast */
	VECTOR(struct cost) costs;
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
static double inherit(struct delays *delays)
{
	const struct wait *wait = delays->wait;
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

static ALWAYS_INLINE struct charge *charge_of(struct delays *delays, uint32_t origin,
					      activity_id activity)
{
	location_id cause = delays->wait->cause;

	return table_row(&delays->charges, map_pair(cause, origin), activity,
			 (struct charge){ cause, origin, activity });
}

static ALWAYS_INLINE void charge(struct delays *delays, activity_id activity,
				 const struct cost *cost, double share)
{
	struct charge *row = charge_of(delays, cost->origin, activity);

	row->direct += cost->direct * share;
	row->long_term += cost->inherited * share;
}

static void leave_unexplained(struct delays *delays, struct cost cost)
{
	if (cost.direct + cost.inherited <= 0)
		return;
	charge(delays, ROOT_NODE, &cost, 1);
	track_count(&delays->study->tracks[wait_location(delays->wait)], METRIC_DELAY_UNEXPLAINED,
		    delays->ledger->origins.items[delays->wait->origin].node,
		    cost.direct + cost.inherited);
}

/* The waits in the cause's interval that were charged too early, as happens only in a cycle. */
static uint64_t waits_out_of_reach(struct delays *delays)
{
	const struct wait *wait = delays->wait;
	mark reach = MAX(delays->debtors[wait->cause].latest_wait, delays->excess->begin + 1);
	uint64_t ticks = 0;

	if (likely(reach >= wait->cause_mark) || !delays->excess->waited)
		return 0;

	struct history *history = history_of(&delays->histories, wait->cause);
	for (uint64_t i = history_points_before(history, wait->cause_mark);
	     i && point_at(&history->points, i - 1)->mark >= reach; i--)
		ticks += point_at(&history->points, i - 1)->wait;
	return MIN(ticks, delays->excess->waited);
}

/* A wait that began before the cause's interval owes only for the part inside. */
static void pass_on(struct delays *delays, uint32_t origin, double rate, double fed)
{
	const struct excess *excess = delays->excess;
	struct debtor *debtor = &delays->debtors[delays->wait->cause];
	struct debt debt = { excess->begin, delays->wait->cause_mark, origin, rate, fed };

	if (excess->cut) {
		add_debt(delays, debtor,
			 (struct debt){ debt.begin, debt.begin + 2, origin,
					rate * (1 - excess->cut) });
		debt.begin++;
	}
	add_debt(delays, debtor, debt);
}

/* Shares the costs out over the cause's excess work and its waits, which sum to `total`. */
static void share_costs(struct delays *delays, double total, double fed)
{
	double lost = waits_out_of_reach(delays);

	vector_each(cost, &delays->costs) {
		double sum = cost->direct + cost->inherited;
		if (total <= 0 || sum <= 0 ||
		    (sum < DUST && cost->origin != delays->wait->origin)) {
			leave_unexplained(delays, *cost);
			continue;
		}

		double rate = sum / total;
		vector_each(term, &delays->work)
			charge(delays, term->activity, cost, term->amount / total);
		if (lost)
			leave_unexplained(delays, (struct cost){ cost->origin, rate * lost });
		if (delays->excess->waited > lost)
			pass_on(delays, cost->origin, rate, fed);
	}
}

static void charge_idleness(struct delays *delays, const struct term *terms, size_t count,
			    double rate)
{
	for (size_t i = 0; i < count; i++)
		charge_of(delays, delays->wait->origin, terms[i].activity)->idleness +=
			rate * terms[i].amount;
}

static void charge_within_rank(struct delays *delays, const struct wait_kind_row *kind,
			       double total, const struct term *waits_of_cause)
{
	const struct wait *wait = delays->wait;
	double ticks = wait->waiter == NO_LOCATION ? total * wait->sharers : wait->ticks;

	cost_of(delays, wait->origin)->direct = ticks;
	share_costs(delays, total, 0);
	if (!kind->idleness || total <= 0)
		return;
	charge_idleness(delays, delays->work.items, delays->work.count, ticks / total);
	charge_idleness(delays, waits_of_cause, delays->excess->wait_terms, ticks / total);
}

static void charge_between_ranks(struct delays *delays, const struct origin *origin, double total,
				 double fed)
{
	const struct wait *wait = delays->wait;
	const struct message_wait_metrics *message = wait_kinds[origin->kind].message;
	struct track *track = &delays->study->tracks[wait->waiter];
	/* A message can be late for reasons that lie before the interval. */
	double explained = message || !total ? MIN(wait->ticks, total) : wait->ticks;

	cost_of(delays, wait->origin)->direct = explained;
	leave_unexplained(delays, (struct cost){ wait->origin, wait->ticks - explained });
	share_costs(delays, total, message && total > 0 ? explained / total : 0);
	if (!message)
		return;
	track_count(track, message->propagating, origin->node, fed * wait->ticks);
	if (total > 0)
		track_count(track, message->indirect, origin->node,
			    explained / total * delays->excess->waited);
}

static void list_work(struct delays *delays, const struct term *terms)
{
	const struct excess *excess = delays->excess;

	delays->work.count = 0;
	for (size_t i = 0; i < excess->work_terms; i++)
		vector_push(&delays->work, terms[i]);
	if (excess->segments.chief)
		delays->work.items[excess->work_terms - 1].activity =
			delays->study->first_segment +
			contrasts_add(&delays->contrasts, delays->wait->cause, &excess->segments,
				      terms + excess->work_terms + excess->wait_terms);
}

void delays_charge(struct delays *delays, const struct wait *wait, const struct excess *excess,
		   const struct term *terms)
{
	const struct origin *origin = &delays->ledger->origins.items[wait->origin];
	double total = excess->work + excess->waited;

	delays->wait = wait;
	delays->excess = excess;
	list_work(delays, terms);

	double fed = inherit(delays);
	if (is_within_rank(origin->kind))
		charge_within_rank(delays, &wait_kinds[origin->kind], total,
				   terms + excess->work_terms);
	else
		charge_between_ranks(delays, origin, total, fed);
}

struct delays *delays_start(struct ledger *ledger)
{
	struct study *study = ledger->study;
	struct delays *delays = allocate(1, sizeof *delays);

	*delays = (struct delays){ study, ledger, { study }, .contrasts = { study } };
	delays->debtors = allocate(study->location_count, sizeof *delays->debtors);
	for (location_id id = 0; id < study->location_count; id++)
		delays->debtors[id].latest_wait = UINT64_MAX;
	delays->cost_guesses = allocate(ledger->origins.count, sizeof *delays->cost_guesses);
	delays->debt_guesses = allocate(ledger->origins.count, sizeof *delays->debt_guesses);
	return delays;
}

void delays_finish(struct delays *delays)
{
	for (location_id id = 0; id < delays->study->location_count; id++)
		vector_release(&delays->debtors[id].debts);
	free(delays->debtors);
	free(delays->cost_guesses);
	free(delays->debt_guesses);
	histories_release(&delays->histories);
	charges_publish(&delays->charges, delays->ledger, &delays->contrasts);
	contrasts_release(&delays->contrasts);
	table_release(&delays->charges);
	vector_release(&delays->work);
	vector_release(&delays->costs);
	free(delays);
}
