#include "analysis/lives.h"

#include "base/memory.h"

void lives_add(life_list *lives, double begin, double end)
{
	vector_push(lives, (struct life_event){ begin, 1 });
	vector_push(lives, (struct life_event){ end, -1 });
}

static int compare_events(const void *left, const void *right)
{
	const struct life_event *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->change, b->change);
}

int most_living(life_list *lives, double seconds)
{
	scoped(free_pointer) double *spans = allocate(lives->count + 1, sizeof *spans);
	int living = 0, most = 0;

	vector_sort(lives, compare_events);
	for (size_t i = 1; i < lives->count; i++) {
		living += lives->items[i - 1].change;
		most = MAX(most, living);
		spans[MAX(living, 0)] += lives->items[i].time - lives->items[i - 1].time;
	}
	while (most && (seconds -= spans[most]) > 0)
		most--;
	return most;
}
