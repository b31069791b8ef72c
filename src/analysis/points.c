#include "analysis/points.h"

void points_add(struct spool *points, struct point point)
{
	uint64_t place = points->count;

	while (place && point_at(points, place - 1)->mark > point.mark)
		place--;
	if (place && point_at(points, place - 1)->mark == point.mark &&
	    point_at(points, place - 1)->sync == point.sync) {
		if (point.wait)
			*(struct point *)spool_edit(points, place - 1) = point;
		return;
	}
	for (uint64_t i = points->count++; i > place; i--) {
		struct point moved = *point_at(points, i - 1);
		*(struct point *)spool_edit(points, i) = moved;
	}
	*(struct point *)spool_edit(points, place) = point;
}

uint64_t points_before(struct spool *points, mark place, uint64_t guess)
{
	uint64_t low = MIN(guess, points->count), high = low;

	for (uint64_t stride = 1; low && point_at(points, low - 1)->mark >= place; stride *= 2) {
		high = low - 1;
		low -= MIN(low, stride);
	}
	for (uint64_t stride = 1; high < points->count && point_at(points, high)->mark < place;
	     stride *= 2) {
		low = high + 1;
		high = MIN(high + stride, points->count);
	}
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		if (point_at(points, middle)->mark < place)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* One side's walk back through its points. */
struct search {
	struct spool *points;
	struct interval *interval;
	location_id other;
	bool over;
	uint32_t sync; /* of the point that it found; 0 if none */
};

static bool names_other(struct groups *groups, const struct point *point, location_id other)
{
	if (point->involvement == INVOLVES_LOCATION)
		return point->partner == other;
	return group_index(groups, point->partner,
			   groups->study->result->locations.items[other].rank) != NO_MEMBER;
}

static void step_back(struct groups *groups, struct search *search, uint32_t other_sync)
{
	uint64_t *begin = &search->interval->inner_begin;

	search->over = !*begin;
	if (search->over)
		return;
	const struct point *point = point_at(search->points, *begin - 1);
	search->over = point->sync == other_sync || names_other(groups, point, search->other);
	if (search->over)
		search->sync = point->sync;
	else
		--*begin;
}

static void stop_at_sync(struct search *search, uint32_t sync)
{
	struct interval *interval = search->interval;

	for (uint64_t i = interval->inner_end; i > interval->inner_begin; i--)
		if (point_at(search->points, i - 1)->sync == sync)
			interval->inner_begin = i;
}

/*
 * The root of a broadcast has one point, which does not list who waited for it; their points name
 * the root. So both sides walk back in step, and each also stops at what the other has found.
 */
void intervals_find_starts(struct groups *groups, struct interval pair[2])
{
	struct search searches[2];

	for (int i = 0; i < 2; i++) {
		pair[i].inner_begin = pair[i].inner_end;
		searches[i] = (struct search){ &groups->study->tracks[pair[i].location].points,
					       &pair[i], pair[!i].location };
	}
	while (!searches[0].over || !searches[1].over)
		for (int i = 0; i < 2; i++) {
			if (searches[i].over)
				continue;
			step_back(groups, &searches[i], searches[!i].sync);
			if (!searches[i].sync || searches[i].sync == searches[!i].sync)
				continue;
			uint64_t walked_to = pair[!i].inner_begin;
			stop_at_sync(&searches[!i], searches[i].sync);
			searches[!i].over |= pair[!i].inner_begin != walked_to;
		}
}
