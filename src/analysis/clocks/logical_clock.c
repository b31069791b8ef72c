#include "analysis/clocks/logical_clock.h"

#include <math.h>

#include "analysis/replay/replay.h"

/* A clock that is ahead runs this much slower, and a jump is spread over this many times itself. */
static const double SLOWDOWN = 1e-5, RAMP_LENGTH = 100;

struct logical_clock {
	struct study *study;
	double latency;
};

static struct knot *knot_at(struct spool *knots, uint64_t index)
{
	return spool_edit(knots, index);
}

/* Adds a knot, at which the corrected time is `not_before` or later, and returns that time. */
static uint64_t advance(struct spool *knots, uint64_t ticks, uint64_t not_before)
{
	struct knot knot = *knot_at(knots, knots->count - 1);

	ticks = MAX(ticks, knot.ticks);
	double shift = MAX(knot.shift - SLOWDOWN * (ticks - knot.ticks), 0);
	double needed = not_before > ticks ? not_before - ticks : 0;
	correction_add(knots, (struct knot){ ticks, MAX(shift, needed), MAX(needed - shift, 0),
					     INFINITY });
	return ticks + (uint64_t)MIN(ceil(MAX(shift, needed)), (double)(UINT64_MAX - ticks) / 2);
}

static void see(void *self, struct matcher *matcher, const struct lane *lane,
		const struct action *action)
{
	struct logical_clock *clock = self;
	struct spool *knots = study_next_correction(clock->study, lane->location);
	struct side *side = action->side;
	bool completes = action->kind == ACTION_RECEIVED || action->kind == ACTION_COLLECTIVE;

	(void)matcher;
	if (action->kind == ACTION_START &&
	    (action->collective || side == &action->message->send)) {
		side->stamp = advance(knots, side->ticks, 0);
		side->note = knots->count - 1;
	} else if (completes && action->collective && action->collective->causal) {
		struct member *member = action_member(action);
		uint64_t source = action_source_stamp(action);
		uint64_t end =
			advance(knots, member->end, source ? source + (uint64_t)clock->latency : 0);
		member->end_stamp = source ? end : 0;
	} else if (completes && action->message && side->flags & STEP_RECEIVES) {
		uint64_t source = action_source_stamp(action);
		side->stamp =
			advance(knots, side->ticks, source ? source + (uint64_t)clock->latency : 0);
	}
}

static void limit_send(struct logical_clock *clock, const struct side *send, uint64_t arrival)
{
	if (send->state != SIDE_REACHED || !arrival)
		return;
	struct knot *knot =
		knot_at(study_next_correction(clock->study, send->location), send->note);
	knot->most_shift = (int64_t)(arrival - knot->ticks) - clock->latency;
}

static void see_message(void *self, const struct message *message)
{
	limit_send(self, &message->send, message->post.stamp);
}

static void see_collective(void *self, const struct collective *collective)
{
	uint64_t first_end = 0;

	/* Backwards, because in a scan only the members above depend on one. */
	for (int pass = collective->pattern == PATTERN_PREFIX; pass < 2; pass++)
		for (uint32_t i = collective->size; i--;) {
			const struct member *member = &collective->members[i];
			if (pass && member_gives(collective, member))
				limit_send(self, &member->start, first_end);
			if (member->end_stamp && (!first_end || member->end_stamp < first_end))
				first_end = member->end_stamp;
		}
}

/* A line of extra shift that rises to `height` at corrected time `end`, before knot `last`. */
struct ramp {
	uint64_t last;
	double end, height;
};

static double corrected_time(const struct knot *knot, uint64_t origin)
{
	return (knot->ticks - origin) + knot->shift;
}

/* The send that needs the steepest line up to the ramp's top, or else the ramp's foot. */
static struct ramp next_corner(struct spool *knots, struct ramp ramp, double foot, uint64_t origin)
{
	struct ramp corner = { 0, foot, 0 };
	double steepest = ramp.height / MAX(ramp.end - foot, 1);

	for (uint64_t i = ramp.last; i--;) {
		const struct knot *knot = spool_read(knots, i);
		double time = corrected_time(knot, origin),
		       slack = MAX(knot->most_shift - knot->shift, 0);
		if (time <= foot)
			break;
		double slope = (ramp.height - slack) / MAX(ramp.end - time, 1);
		if (slope > steepest) {
			steepest = slope;
			corner = (struct ramp){ i, time, slack };
		}
	}
	return corner;
}

static void smooth_jump(struct spool *knots, uint64_t index, uint64_t origin)
{
	const struct knot *jump = spool_read(knots, index);
	struct ramp ramp = { index, corrected_time(jump, origin) - jump->jump, jump->jump };
	double foot = MAX(ramp.end - RAMP_LENGTH * ramp.height, 0);

	while (ramp.height > 0) {
		struct ramp corner = next_corner(knots, ramp, foot, origin);
		double slope = (ramp.height - corner.height) / MAX(ramp.end - corner.end, 1);
		for (uint64_t i = ramp.last; i-- > corner.last;) {
			struct knot *knot = knot_at(knots, i);
			double time = corrected_time(knot, origin);
			if (time <= foot)
				break;
			knot->shift +=
				MIN(corner.height + slope * MAX(time - corner.end, 0), ramp.height);
		}
		ramp = corner;
	}
}

/* A location that has no say in it must keep step with the one of its rank that it works with. */
static void copy_correction_to_siblings(struct study *study, uint32_t rank)
{
	location_id first = study->rank_starts[rank], end = study->rank_starts[rank + 1];
	location_id lead = first;

	while (lead < end && !study->tracks[lead].communicates)
		lead++;
	for (location_id id = first; lead < end && id < end; id++) {
		struct spool *knots = study_next_correction(study, lead),
			     *copy = study_next_correction(study, id);
		if (study->tracks[id].communicates)
			continue;
		copy->count = 0;
		for (uint64_t i = 0; i < knots->count; i++)
			correction_add(copy, *(const struct knot *)spool_read(knots, i));
	}
}

void run_logical_clock(struct study *study, double latency_ticks)
{
	struct logical_clock clock = { study, latency_ticks };

	for (location_id id = 0; id < study->location_count; id++)
		correction_add(study_next_correction(study, id),
			       (struct knot){ study->tracks[id].begin, .most_shift = INFINITY });
	replay(study, &(struct observer){ { &clock, see_message, see_collective }, see },
	       "correcting times");
	for (location_id id = 0; id < study->location_count; id++) {
		struct spool *knots = study_next_correction(study, id);
		for (uint64_t i = 1; i < knots->count; i++)
			smooth_jump(knots, i, study->tracks[id].begin);
	}
	for (uint32_t rank = 0; rank < study->rank_count; rank++)
		copy_correction_to_siblings(study, rank);
}
