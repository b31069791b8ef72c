#include "analysis/causes/shortcuts.h"

/* Each is the number of points up to and including the one it means; 0 if there is none. */
struct link {
	uint64_t previous_of_pair; /* before this point, with the same partner */
	uint64_t latest_of_many;   /* up to this point, of a collective operation */
};

/* How far back the links of one partner's points have been followed. */
struct chain {
	uint64_t place; /* its latest among the first `count` points, as in a link */
	uint64_t count;
};

struct builder {
	struct shortcuts *shortcuts;
	uint64_t *row;
};

static void list_activity(void *sink, activity_id activity, uint64_t ticks UNUSED)
{
	(void)table_index(&((struct shortcuts *)sink)->activities, activity, 0, activity);
}

static void add_slice(void *sink, activity_id activity, uint64_t ticks)
{
	struct builder *builder = sink;
	const uint64_t *row = map_find(&builder->shortcuts->activities.rows, activity, 0);

	if (row)
		builder->row[CHECKPOINT_WORK + *row - 1] += ticks;
}

static void add_sample(void *sink, struct timeline_sample sample)
{
	struct builder *builder = sink;

	*(struct timeline_sample *)spool_append(&builder->shortcuts->samples) = sample;
	builder->row[CHECKPOINT_SAMPLES]++;
}

static struct chain *chain_of(struct shortcuts *shortcuts, location_id partner, bool is_cause)
{
	return table_row(&shortcuts->chains, partner, is_cause, (struct chain){ 0, UINT64_MAX });
}

static void build(struct shortcuts *shortcuts)
{
	struct history *history = shortcuts->history;
	size_t width = CHECKPOINT_WORK + shortcuts->activities.count;
	scoped(free_pointer) uint64_t *row = allocate(width, sizeof *row);
	struct builder builder = { shortcuts, row };
	uint64_t position = 0, latest_of_many = 0;

	for (uint64_t i = 0; i < history->points.count; i++) {
		struct point point = *point_at(&history->points, i);
		struct link link = { 0 };
		if (i % shortcuts->stride == 0) {
			timeline_walk(&history->timeline, position, mark_position(point.mark),
				      &builder, add_slice, add_sample);
			position = mark_position(point.mark);
			for (size_t column = 0; column < width; column++)
				*(uint64_t *)spool_append(&shortcuts->sums) = row[column];
		}
		add_slice(&builder, point.node, -point.wait);
		row[CHECKPOINT_WAITED] += point.wait;
		if (point.involvement == INVOLVES_PARTNER_ALONE) {
			link.previous_of_pair = chain_of(shortcuts, point.partner, false)->place;
			for (int is_cause = 0; is_cause < 2; is_cause++)
				chain_of(shortcuts, point.partner, is_cause)->place = i + 1;
		} else {
			latest_of_many = i + 1;
		}
		link.latest_of_many = latest_of_many;
		*(struct link *)spool_append(&shortcuts->links) = link;
	}
}

struct shortcuts *shortcuts_of(struct history *history)
{
	struct spill *spill = history->points.spill;

	if (history->shortcuts)
		return history->shortcuts;

	struct shortcuts *shortcuts = history->shortcuts = allocate(1, sizeof *shortcuts);
	shortcuts->history = history;
	shortcuts->stride = shortcut_stride(history);
	spool_init(&shortcuts->links, spill, sizeof(struct link));
	spool_init(&shortcuts->sums, spill, sizeof(uint64_t));
	spool_init(&shortcuts->samples, spill, sizeof(struct timeline_sample));
	timeline_walk(&history->timeline, 0, history->timeline.count, shortcuts, list_activity,
		      NULL);
	build(shortcuts);
	return shortcuts;
}

void shortcuts_rest(struct shortcuts *shortcuts)
{
	spool_rest(&shortcuts->links);
	spool_rest(&shortcuts->sums);
	spool_rest(&shortcuts->samples);
}

void shortcuts_free(struct shortcuts *shortcuts)
{
	if (!shortcuts)
		return;
	spool_release(&shortcuts->links);
	spool_release(&shortcuts->sums);
	spool_release(&shortcuts->samples);
	table_release(&shortcuts->activities);
	table_release(&shortcuts->chains);
	free(shortcuts);
}

static const struct link *link_of_last(struct shortcuts *shortcuts, uint64_t count)
{
	return spool_read(&shortcuts->links, count - 1);
}

uint64_t shortcuts_skip_strangers(struct shortcuts *shortcuts, uint64_t count, location_id partner,
				  bool is_cause)
{
	struct chain *chain = chain_of(shortcuts, partner, is_cause);

	/* Only if messages cross. */
	for (; count > chain->count; count--) {
		const struct point *point = point_at(&shortcuts->history->points, count - 1);
		if (point->involvement != INVOLVES_PARTNER_ALONE || point->partner == partner)
			return count;
	}
	if (!count)
		return 0;
	chain->count = count;
	while (chain->place > count)
		chain->place = link_of_last(shortcuts, chain->place)->previous_of_pair;
	return MAX(chain->place, link_of_last(shortcuts, count)->latest_of_many);
}

uint64_t shortcuts_skip_pairs(struct shortcuts *shortcuts, uint64_t count)
{
	return count ? link_of_last(shortcuts, count)->latest_of_many : 0;
}
