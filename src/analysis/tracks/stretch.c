#include "analysis/tracks/stretch.h"

static void weigh(struct merger *merger, const struct stretch *next)
{
	uint64_t length = next->end - next->begin;
	bool chosen = next->end > merger->moment;

	merger->filled += (double)next->share * length;
	if (!chosen && length <= merger->longest)
		return;
	merger->open.node = next->node;
	merger->open.partner = next->partner;
	merger->open.metric = next->metric;
	merger->longest = chosen ? UINT64_MAX : length;
	merger->moment = chosen ? UINT64_MAX : merger->moment;
}

static bool joins(const struct merger *merger, const struct stretch *next)
{
	if (merger->layer == LAYER_MESSAGES)
		return next->end - merger->open.end < merger->grain;
	return next->begin - merger->open.begin < merger->grain &&
	       next->end - next->begin < merger->grain;
}

bool merger_flush(struct merger *merger, struct stretch *done)
{
	if (!merger->is_open)
		return false;
	*done = merger->open;
	if (done->merged && merger->layer != LAYER_CODE && merger->layer != LAYER_MESSAGES)
		done->share = merger->filled / MAX(done->end - done->begin, 1);
	merger->is_open = false;
	return true;
}

bool merger_add(struct merger *merger, struct stretch next, struct stretch *done)
{
	if (merger->is_open && joins(merger, &next)) {
		merger->open.merged = true;
		if (merger->layer == LAYER_MESSAGES)
			return false;
		merger->open.end = next.end;
		weigh(merger, &next);
		return false;
	}
	bool completed = merger_flush(merger, done);
	uint64_t moment = merger->layer == LAYER_CODE && merger->grain
				  ? next.begin + hash_mix(1, next.begin) % merger->grain
				  : UINT64_MAX;

	*merger = (struct merger){ merger->layer, merger->grain, true, next, .moment = moment };
	weigh(merger, &next);
	return completed;
}

struct span stretch_to_span(const struct stretch *stretch, location_id location, enum layer layer,
			    uint64_t start_ticks, uint64_t ticks_per_second)
{
	return (struct span){
		.location = location,
		.node = stretch->node,
		.partner = stretch->partner,
		.metric = stretch->metric,
		.begin = (double)(stretch->begin - MIN(start_ticks, stretch->begin)) /
			 ticks_per_second,
		.end = (double)(stretch->end - MIN(start_ticks, stretch->end)) / ticks_per_second,
		.share = stretch->share,
		.layer = layer,
		.merged = stretch->merged,
	};
}
