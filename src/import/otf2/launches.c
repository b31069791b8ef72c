#include "import/otf2/launches.h"

/*
 * A burst is a row of launches with no wait between them. Work that finds its queue idle comes from
 * the latest burst, so a launch that left no work in the trace misleads only until then.
 */
struct launch_list {
	VECTOR(struct launch) all;
	bool has_graphs;

	/* Of the queue in hand. */
	OTF2_LocationRef reader;
	size_t begun, claimed, burst;
	place_id burst_path, pending_path; /* shared by the burst, and by all since it was idle */
};

static struct launch_list *find_list(const struct launches *launches, uint64_t subject,
				     OTF2_LocationRef queue)
{
	const uint64_t *found = map_find(&launches->by_subject, subject, queue);

	return found ? (struct launch_list *)*found : NULL;
}

void launches_log(struct launches *launches, uint64_t subject, OTF2_LocationRef queue,
		  struct launch launch, place_id caller)
{
	struct launch_list *list = find_list(launches, subject, UNKNOWN_QUEUE);

	if (list && list->all.count && list->all.items[list->all.count - 1].place == caller)
		list->all.count--;
	if (launches->has_one_queue)
		queue = UNKNOWN_QUEUE;
	if (!(list = find_list(launches, subject, queue))) {
		list = allocate(1, sizeof *list);
		list->reader = UNKNOWN_QUEUE;
		vector_push(&launches->lists, list);
		*map_slot(&launches->by_subject, subject, queue) = (uintptr_t)list;
	}
	vector_push(&list->all, launch);
	list->has_graphs |= launch.is_graph;
}

static int compare_launches(const void *left, const void *right)
{
	const struct launch *a = left, *b = right;

	return COMPARE(a->ticks, b->ticks) ?: COMPARE(a->place, b->place);
}

/* A place is added after its parent. */
static place_id shared_path(const struct places *places, place_id a, place_id b)
{
	while (a != b)
		if (a > b)
			a = places->all.items[a].parent;
		else
			b = places->all.items[b].parent;
	return a;
}

static void advance(struct launch_list *list, const struct places *places, struct work_start start)
{
	if (list->reader == UNKNOWN_QUEUE)
		vector_sort(&list->all, compare_launches);
	if (list->reader != start.queue)
		list->begun = list->claimed = list->burst = 0;
	list->reader = start.queue;
	for (; list->begun < list->all.count; list->begun++) {
		const struct launch *launch = &list->all.items[list->begun];
		if (launch->ticks > start.ticks)
			break;
		if (!list->begun)
			list->pending_path = launch->place;
		if (!list->begun || launch->waited > launch[-1].ticks) {
			list->burst = list->begun;
			list->burst_path = launch->place;
		}
		list->burst_path = shared_path(places, list->burst_path, launch->place);
		list->pending_path = shared_path(places, list->pending_path, launch->place);
	}
	if (start.was_idle) {
		list->claimed = MAX(list->claimed, list->burst);
		list->pending_path = list->burst_path;
	}
}

place_id launches_find(struct launches *launches, const struct places *places, uint64_t subject,
		       struct work_start start)
{
	struct launch_list *own = find_list(launches, subject, start.queue);
	struct launch_list *list = own ?: find_list(launches, subject, UNKNOWN_QUEUE);

	if (!list)
		return ROOT_PLACE;
	advance(list, places, start);
	if (!list->begun)
		return ROOT_PLACE;
	if (list->has_graphs || !(own || launches->has_one_queue))
		return list->pending_path;
	list->claimed = MIN(list->claimed + 1, list->begun);
	return list->all.items[list->claimed - 1].place;
}

void launches_release(struct launches *launches)
{
	vector_each(list, &launches->lists) {
		vector_release(&(*list)->all);
		free(*list);
	}
	vector_release(&launches->lists);
	map_release(&launches->by_subject);
}
