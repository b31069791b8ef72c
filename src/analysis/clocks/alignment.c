#include "analysis/clocks/alignment.h"

#include <math.h>

#include "analysis/replay/replay.h"

/* Where the bounds lie far apart, the nearer is likelier to be that of a fast message. */
static const double LONGEST_LATENCY_NS = 50000;

/* What is known in one window of the shift that clock `second` needs beyond clock `first`. */
struct bounds {
	uint32_t window, first, second;
	double least, most;
};

/* The clocks whose offsets are tied to each other form trees. */
struct clock {
	uint32_t parent, size;
	double shift; /* beyond the parent's */
};

struct alignment {
	struct study *study;
	uint32_t window_count;
	double window_ticks;
	uint32_t *clock_of; /* by location */
	size_t clock_count;
	KEYED(struct bounds) bounds;
	double *shifts; /* by knot and clock; NAN where nothing is known */
	double doubt;
};

/* There is a knot in the middle of each window, and one more on either side of them all. */
static double *shift_at(const struct alignment *alignment, uint32_t knot, uint32_t clock)
{
	return &alignment->shifts[knot * alignment->clock_count + clock];
}

static void number_clocks(struct alignment *alignment)
{
	const struct study *study = alignment->study;
	scoped(table_release) KEYED(char) clocks = { 0 };
	uint64_t end = 0;

	alignment->clock_of = allocate(study->location_count, sizeof *alignment->clock_of);
	for (location_id id = 0; id < study->location_count; id++) {
		alignment->clock_of[id] = table_index(&clocks, study_clock_of(study, id), 0, 0);
		end = MAX(end, study->tracks[id].end);
	}
	alignment->clock_count = clocks.count;
	alignment->window_ticks = (study_since_start(study, end) + 1.0) / alignment->window_count;
}

static void note_order(struct alignment *alignment, const struct side *from, location_id to,
		       uint64_t arrival)
{
	uint32_t sender = alignment->clock_of[from->location], receiver = alignment->clock_of[to];
	uint32_t first = MIN(sender, receiver), second = MAX(sender, receiver);
	double window = study_since_start(alignment->study, from->ticks) / alignment->window_ticks;
	struct bounds fresh = { MIN(window, alignment->window_count - 1), first, second, -INFINITY,
				INFINITY };
	double transit = (int64_t)(arrival - from->ticks);

	if (sender == receiver)
		return;
	struct bounds *bounds =
		table_row(&alignment->bounds, fresh.window, map_pair(first, second), fresh);
	if (receiver == second)
		bounds->least = MAX(bounds->least, -transit);
	else
		bounds->most = MIN(bounds->most, transit);
}

static void see_message(void *self, const struct message *message)
{
	if (message->post.flags & STEP_RECEIVES)
		note_order(self, &message->send, message->post.location, message->post.ticks);
}

/* All pairs would be too many, so each member is only compared with the root, or the first. */
static void see_collective(void *self, const struct collective *collective)
{
	const struct member *hub =
		&collective->members[collective->root == NO_MEMBER ? 0 : collective->root];

	for (uint32_t i = 0; collective->causal && i < collective->size; i++) {
		const struct member *member = &collective->members[i];
		if (collective->pattern != PATTERN_TO_ROOT && member_gives(collective, hub) &&
		    member_takes(collective, member))
			note_order(self, &hub->start, member->start.location, member->end);
		if (collective->pattern != PATTERN_FROM_ROOT &&
		    collective->pattern != PATTERN_PREFIX && member_gives(collective, member) &&
		    member_takes(collective, hub))
			note_order(self, &member->start, hub->start.location, hub->end);
	}
}

static int compare_bounds(const void *left, const void *right)
{
	const struct bounds *a = left, *b = right;

	if (a->window != b->window)
		return COMPARE(a->window, b->window);
	return COMPARE(a->most - a->least, b->most - b->least)
		       ?: COMPARE(map_pair(a->first, a->second), map_pair(b->first, b->second));
}

/* The middle of the bounds; but a clock that does not contradict the other is left alone. */
static double likeliest_shift(const struct bounds *bounds, double longest_latency)
{
	double latency = MIN((bounds->most - bounds->least) / 2, longest_latency);

	if (latency < 0 || bounds->least > 0)
		return bounds->least + latency;
	return bounds->most < 0 ? bounds->most - latency : 0;
}

static uint32_t root_of(const struct clock *clocks, uint32_t clock, double *shift)
{
	for (*shift = 0; clocks[clock].parent != clock; clock = clocks[clock].parent)
		*shift += clocks[clock].shift;
	return clock;
}

static void tie(struct alignment *alignment, struct clock *clocks, const struct bounds *bounds)
{
	double first_shift, second_shift, width = bounds->most - bounds->least;
	uint32_t first = root_of(clocks, bounds->first, &first_shift);
	uint32_t second = root_of(clocks, bounds->second, &second_shift);

	if (first == second)
		return;
	double needed =
		likeliest_shift(bounds, study_ticks_of_ns(alignment->study, LONGEST_LATENCY_NS));
	double shift = needed + first_shift - second_shift;
	bool swap = clocks[second].size > clocks[first].size;
	uint32_t parent = swap ? second : first, child = swap ? first : second;
	clocks[parent].size += clocks[child].size;
	clocks[child] = (struct clock){ parent, 0, swap ? -shift : shift };
	if (needed != 0 && isfinite(width))
		alignment->doubt = MAX(alignment->doubt, fabs(width) / 2);
}

/* Ties the clocks by their tightest bounds. The lowest clock of each tree keeps its time. */
static void solve_window(struct alignment *alignment, const struct bounds *bounds, size_t count)
{
	size_t clock_count = alignment->clock_count;
	scoped(free_pointer) struct clock *clocks = allocate(clock_count, sizeof *clocks);
	scoped(table_release) KEYED(double) anchors = { 0 };

	for (uint32_t i = 0; i < clock_count; i++)
		clocks[i] = (struct clock){ i, 1 };
	for (size_t i = 0; i < count; i++)
		tie(alignment, clocks, &bounds[i]);
	for (uint32_t i = 0; i < clock_count; i++) {
		double shift;
		uint32_t root = root_of(clocks, i, &shift);
		if (clocks[root].size > 1)
			*shift_at(alignment, bounds->window + 1, i) =
				shift - *table_row(&anchors, root, 0, shift);
	}
}

/* Drift goes on to the run's ends. */
static void extrapolate(const struct alignment *alignment)
{
	uint32_t last = alignment->window_count;

	for (uint32_t clock = 0; last > 1 && clock < alignment->clock_count; clock++) {
		*shift_at(alignment, 0, clock) =
			1.5 * *shift_at(alignment, 1, clock) - 0.5 * *shift_at(alignment, 2, clock);
		*shift_at(alignment, last + 1, clock) = 1.5 * *shift_at(alignment, last, clock) -
							0.5 * *shift_at(alignment, last - 1, clock);
	}
}

static void write_corrections(const struct alignment *alignment)
{
	struct study *study = alignment->study;
	uint32_t knot_count = alignment->window_count + 2;
	double least = 0;

	for (size_t i = 0; i < knot_count * alignment->clock_count; i++)
		least = fmin(least, alignment->shifts[i]);
	for (location_id id = 0; id < study->location_count; id++) {
		struct spool *knots = study_next_correction(study, id);
		for (uint32_t knot = 0; knot < knot_count; knot++) {
			double shift = *shift_at(alignment, knot, alignment->clock_of[id]);
			double windows = MIN(MAX(knot - 0.5, 0), alignment->window_count);
			if (!isnan(shift))
				correction_add(
					knots,
					(struct knot){ study->start_ticks +
							       (uint64_t)(windows *
									  alignment->window_ticks),
						       shift - least });
		}
		if (!knots->count)
			correction_add(knots, (struct knot){ 0, -least });
	}
}

double align_clocks(struct study *study, uint32_t window_count)
{
	struct alignment alignment = { study, window_count };

	number_clocks(&alignment);
	replay(study, &(struct observer){ { &alignment, see_message, see_collective } },
	       "aligning clocks");
	size_t shift_count = (window_count + 2) * alignment.clock_count;
	alignment.shifts = allocate(shift_count, sizeof *alignment.shifts);
	for (size_t i = 0; i < shift_count; i++)
		alignment.shifts[i] = NAN;

	vector_sort(&alignment.bounds, compare_bounds);
	const struct bounds *bounds = alignment.bounds.items;
	for (size_t first = 0, end = 0; first < alignment.bounds.count; first = end) {
		while (end < alignment.bounds.count && bounds[end].window == bounds[first].window)
			end++;
		solve_window(&alignment, &bounds[first], end - first);
	}
	extrapolate(&alignment);
	write_corrections(&alignment);
	table_release(&alignment.bounds);
	free(alignment.shifts);
	free(alignment.clock_of);
	return alignment.doubt;
}
