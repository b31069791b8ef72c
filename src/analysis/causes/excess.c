#include "analysis/causes/excess.h"

enum {
	/* A segment is the same on both sides if it differs by less than 1 / this of the excess. */
	NEGLIGIBLE_PART = 16
};

void excess_meter_init(struct excess_meter *meter, const struct ledger *ledger)
{
	struct study *study = ledger->study;

	*meter = (struct excess_meter){ ledger, { study }, { study } };
	meter->term_guesses = allocate(study->first_segment, sizeof *meter->term_guesses);
	for (int role = 0; role < ROLE_COUNT; role++)
		workload_init(&meter->sides[role], study);
}

void excess_meter_release(struct excess_meter *meter)
{
	groups_release(&meter->groups);
	histories_release(&meter->histories);
	free(meter->term_guesses);
	for (int role = 0; role < ROLE_COUNT; role++)
		workload_release(&meter->sides[role]);
}

bool wait_needs_excess(const struct ledger *ledger, const struct logged_wait *logged)
{
	enum wait_kind kind = ledger->origins.items[logged->wait.origin].kind;

	if (wait_treatment(kind, ledger->study->options->classic) != WAIT_EXPLAINED)
		return false;
	return !is_within_rank(kind) || (wait_kinds[kind].delay != METRIC_NONE &&
					 (logged->wait.ticks || logged->window.cause_span));
}

static void measure_intervals(struct excess_meter *meter, const struct wait *wait)
{
	struct interval pair[2] = { { wait->waiter, wait->mark },
				    { wait->cause, wait->cause_mark } };

	intervals_find_starts(&meter->groups, &meter->histories, pair);
	workload_measure(&meter->sides[ROLE_WAITER], &meter->histories, &pair[0]);
	workload_measure(&meter->sides[ROLE_CAUSE], &meter->histories, &pair[1]);
}

static void measure_spans(struct excess_meter *meter, const struct wait *wait, struct window window)
{
	workload_measure_span(&meter->sides[ROLE_WAITER], &meter->histories, wait_location(wait),
			      mark_at(mark_position(wait->mark), 0), wait->begin, window.own_span);
	workload_measure_span(&meter->sides[ROLE_CAUSE], &meter->histories, wait->cause,
			      wait->cause_mark, wait->begin + wait->ticks, window.cause_span);
}

/* The two sides of one wait, as they are set against each other. */
struct pairing {
	struct excess_meter *meter;
	const struct study *study;
	const struct wait *wait;
	struct excess_list *list;
	struct excess *excess;
	int64_t between_calls; /* the excess there */
};

static int64_t excess_in(const struct pairing *pairing, activity_id activity)
{
	const struct workload *sides = pairing->meter->sides;

	return sides[ROLE_CAUSE].ticks[activity] - sides[ROLE_WAITER].ticks[activity];
}

static void add_work(struct pairing *pairing, activity_id activity, int64_t ticks)
{
	*vector_append(&pairing->list->terms) = (struct term){ activity, ticks };
	pairing->excess->work += ticks;
	pairing->excess->work_terms++;
}

/*
 * Two ranks may do the same work between different calls, so the time between calls is compared as
 * a whole, and samples later tell what the excess was.
 */
static void compare_work(struct pairing *pairing)
{
	const struct workload *cause = &pairing->meter->sides[ROLE_CAUSE];
	const struct workload *waiter = &pairing->meter->sides[ROLE_WAITER];
	int64_t between_calls = 0, greatest = INT64_MIN;
	activity_id chief = ROOT_NODE;

	vector_each(activity, &cause->activities) {
		int64_t excess = excess_in(pairing, *activity);
		if (is_segment(pairing->study, *activity)) {
			between_calls += cause->ticks[*activity];
			chief = excess > greatest ? *activity : chief;
			greatest = MAX(greatest, excess);
		} else if (excess > 0) {
			add_work(pairing, *activity, excess);
		}
	}
	if (!between_calls)
		return;
	vector_each(activity, &waiter->activities)
		between_calls -=
			is_segment(pairing->study, *activity) ? waiter->ticks[*activity] : 0;
	if (between_calls <= 0)
		return;
	add_work(pairing, pairing->excess->segments.chief = chief,
		 pairing->between_calls = between_calls);
}

/* Idleness is counted at all that the cause did meanwhile, its waits too. */
static void list_waits_of_cause(struct pairing *pairing)
{
	const struct workload *cause = &pairing->meter->sides[ROLE_CAUSE];
	struct history *history = history_of(&pairing->meter->histories, pairing->wait->cause);

	for (uint64_t i = cause->interval.inner_begin; i < cause->interval.inner_end; i++) {
		const struct point *point = point_at(&history->points, i);
		uint64_t cut = point->mark == cause->begin + 1 ? cause->cut : 0;
		if (point->wait > cut && point->mark >= cause->begin) {
			vector_push(&pairing->list->terms,
				    (struct term){ point->node, point->wait - cut });
			pairing->excess->wait_terms++;
		}
	}
}

/* Segments that took the same time on both sides would only add noise. */
static ALWAYS_INLINE bool differs(const struct pairing *pairing, activity_id activity)
{
	uint64_t parts = NEGLIGIBLE_PART + pairing->meter->sides[ROLE_CAUSE].activities.count;

	return is_segment(pairing->study, activity) &&
	       (uint64_t)llabs(excess_in(pairing, activity)) * parts >=
		       (uint64_t)pairing->between_calls;
}

/* The node's term among those from `first` on. */
static struct term *term_of(const struct pairing *pairing, size_t first, node_id node)
{
	struct excess_list *list = pairing->list;
	size_t *index = &pairing->meter->term_guesses[node];

	if (*index < first || *index >= list->terms.count ||
	    list->terms.items[*index].activity != node) {
		*index = list->terms.count;
		vector_push(&list->terms, (struct term){ node });
	}
	return &list->terms.items[*index];
}

/*
 * Returns the side's ticks in the segments that differ. Samples that come `repeats` times, once
 * with each waiter, tell no more for that.
 */
static uint64_t sum_side(const struct pairing *pairing, enum role role, uint32_t repeats)
{
	const struct workload *side = &pairing->meter->sides[role];
	struct segment_excess *segments = &pairing->excess->segments;
	size_t first = pairing->list->terms.count;
	uint64_t ticks = 0, sampled_ns = 0, starved_ns = 0;

	vector_each(activity, &side->activities)
		ticks += differs(pairing, *activity) ? side->ticks[*activity] : 0;
	vector_each(sample, &side->samples) {
		if (!differs(pairing, sample->segment))
			continue;
		*(sample->starved ? &starved_ns : &sampled_ns) += sample->ns;
		if (!sample->starved)
			term_of(pairing, first, sample->node)->amount += sample->ns;
	}
	segments->sample_terms[role] = pairing->list->terms.count - first;
	segments->wall_ns[role] = study_ns(pairing->study, ticks);
	if (sampled_ns)
		segments->variance[role] =
			sampled_ns *
			pairing->study->tracks[side->interval.location].sample_period_ns * repeats;
	if (role == ROLE_CAUSE)
		segments->starved_ns = MIN(starved_ns, segments->wall_ns[role]);
	return ticks;
}

static uint32_t proportion_of(uint64_t part, uint64_t whole)
{
	uint32_t proportion = 0;

	for (uint64_t bound = whole / 2; part < bound && proportion + 1 < PROPORTION_COUNT;
	     bound /= 4)
		proportion++;
	return proportion;
}

static void compare_segments(const struct pairing *pairing)
{
	const struct wait *wait = pairing->wait;
	const struct workload *waiter = &pairing->meter->sides[ROLE_WAITER];
	uint64_t ticks = sum_side(pairing, ROLE_CAUSE,
				  wait->waiter == NO_LOCATION ? 1 : MAX(wait->sharers, 1));

	sum_side(pairing, ROLE_WAITER, 1);
	pairing->excess->segments.proportion =
		waiter->is_span && !waiter->activities.count
			? WHOLLY + wait->origin
			: proportion_of(pairing->between_calls, ticks);
}

void excess_measure(struct excess_meter *meter, const struct logged_wait *logged,
		    struct excess_list *list)
{
	const struct wait *wait = &logged->wait;
	const struct workload *cause = &meter->sides[ROLE_CAUSE];
	enum wait_kind kind = meter->ledger->origins.items[wait->origin].kind;

	if (is_within_rank(kind))
		measure_spans(meter, wait, logged->window);
	else
		measure_intervals(meter, wait);
	histories_trim(&meter->histories);
	struct excess *excess = vector_append(&list->excesses);
	struct pairing pairing = { meter, meter->ledger->study, wait, list, excess };
	*excess = (struct excess){ .waited = cause->waited,
				   .begin = cause->begin,
				   .cut = cause->cut ? (double)cause->cut / cause->cut_wait : 0,
				   .first_term = list->terms.count };
	compare_work(&pairing);
	if (wait_kinds[kind].idleness && cause->waited)
		list_waits_of_cause(&pairing);
	if (pairing.between_calls)
		compare_segments(&pairing);
}
