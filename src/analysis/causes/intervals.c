#include "analysis/causes/intervals.h"

enum {
	LONGEST_PLAIN_WALK = 32
};

/* One side's walk back through its points. */
struct search {
	struct spool *points;
	struct interval *interval;
	location_id other;
	bool is_cause;
	struct shortcuts *shortcuts; /* once the walk has proved long */
	bool over;
	uint32_t sync; /* of the point that it found, if that is of a collective; else 0 */
};

static bool names_other(struct groups *groups, const struct point *point, location_id other)
{
	if (point->involvement != INVOLVES_GROUP)
		return point->partner == other;
	return group_index(groups, point->partner,
			   groups->study->result->locations.items[other].rank) != NO_MEMBER;
}

static void step_back(struct groups *groups, struct search *search, uint32_t other_sync)
{
	uint64_t *begin = &search->interval->inner_begin;

	if (search->shortcuts)
		*begin = shortcuts_skip_strangers(search->shortcuts, *begin, search->other,
						  search->is_cause);
	search->over = !*begin;
	if (search->over)
		return;
	const struct point *point = point_at(search->points, *begin - 1);
	search->over = point->sync == other_sync || names_other(groups, point, search->other);
	if (!search->over)
		--*begin;
	else if (point->involvement != INVOLVES_PARTNER_ALONE)
		search->sync = point->sync;
}

/* Ends the search if it has already passed a point of that synchronisation. */
static void stop_at_sync(struct search *search, uint32_t sync)
{
	struct interval *interval = search->interval;

	for (uint64_t i = interval->inner_end; i > interval->inner_begin; i--) {
		if (search->shortcuts)
			i = shortcuts_skip_pairs(search->shortcuts, i);
		if (i <= interval->inner_begin)
			return;
		if (point_at(search->points, i - 1)->sync == sync) {
			interval->inner_begin = i;
			search->over = true;
		}
	}
}

/* One step can be a point of two synchronisations. Neither lies inside the interval. */
static void start_after_ties(struct search *search)
{
	uint64_t *begin = &search->interval->inner_begin;

	while (*begin && *begin < search->interval->inner_end &&
	       point_at(search->points, *begin)->mark == point_at(search->points, *begin - 1)->mark)
		++*begin;
}

/*
 * The root of a broadcast has one point, which does not list who waited for it; their points name
 * the root. So both sides walk back in step, and each also stops at what the other has found.
 */
void intervals_find_starts(struct groups *groups, struct histories *histories,
			   struct interval pair[2])
{
	struct search searches[2];

	for (int i = 0; i < 2; i++) {
		struct history *history = history_of(histories, pair[i].location);
		pair[i].inner_begin = pair[i].inner_end =
			history_points_before(history, pair[i].end);
		searches[i] =
			(struct search){ &history->points, &pair[i], pair[!i].location, i == 1 };
	}
	for (uint64_t steps = 0; !searches[0].over || !searches[1].over; steps++)
		for (int i = 0; i < 2; i++) {
			if (searches[i].over)
				continue;
			if (steps == LONGEST_PLAIN_WALK)
				searches[i].shortcuts =
					shortcuts_of(history_of(histories, pair[i].location));
			step_back(groups, &searches[i], searches[!i].sync);
			if (searches[i].sync && searches[i].sync != searches[!i].sync)
				stop_at_sync(&searches[!i], searches[i].sync);
		}
	for (int i = 0; i < 2; i++)
		start_after_ties(&searches[i]);
}
