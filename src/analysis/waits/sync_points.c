#include "analysis/waits/sync_points.h"

#include "base/bisect.h"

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
	return bisect(i, low, high, point_at(points, i)->mark < place);
}
