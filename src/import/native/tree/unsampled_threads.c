#include "import/native/tree/unsampled_threads.h"

#include "base/bisect.h"

/* Multiples of the golden ratio's fraction spread evenly, however many of them are taken. */
#define GOLDEN_FRACTION 0x9e3779b97f4a7c15u

static uint64_t sample_count(const struct routine *routine)
{
	size_t count = routine->places.count;
	return count ? routine->places.items[count - 1].samples_so_far : 0;
}

void routines_add(struct routines *routines, const struct thread *thread)
{
	if (thread->routine == ROOT_PATH || !thread->has_free_sample)
		return;
	uint64_t *index = map_slot(&routines->indices, thread->targets[thread->routine].node, 0);
	if (!*index) {
		vector_push(&routines->all, (struct routine){ 0 });
		*index = routines->all.count;
	}

	struct routine *routine = &routines->all.items[*index - 1];
	for (size_t i = 0; i < thread->paths.count; i++) {
		uint64_t samples = thread->paths.items[i].samples;
		if (samples && thread->targets[i].is_code)
			vector_push(&routine->places,
				    (struct sampled_place){ thread->targets[i].node,
							    sample_count(routine) + samples });
	}
}

node_id routines_draw(struct routines *routines, node_id node)
{
	const uint64_t *index = map_find(&routines->indices, node, 0);
	if (!index)
		return node;

	struct routine *routine = &routines->all.items[*index - 1];
	uint64_t fraction = ++routine->draws * GOLDEN_FRACTION;
	uint64_t drawn = (unsigned __int128)fraction * sample_count(routine) >> 64;
	const struct sampled_place *places = routine->places.items;

	return places[bisect(i, 0, routine->places.count - 1, places[i].samples_so_far <= drawn)]
		.node;
}

void routines_release(struct routines *routines)
{
	vector_each(routine, &routines->all)
		vector_release(&routine->places);
	vector_release(&routines->all);
	map_release(&routines->indices);
}
