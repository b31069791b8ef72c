#include "analysis/causes/history.h"

#include "analysis/causes/shortcuts.h"

enum {
	AWAKE_LIMIT = 1024
};

struct history *history_wake(struct histories *histories, location_id location)
{
	const struct track *track = &histories->study->tracks[location];

	if (!histories->by_location)
		histories->by_location =
			allocate(histories->study->location_count, sizeof(struct history *));

	struct history **history = &histories->by_location[location];
	if (!*history) {
		*history = allocate(1, sizeof **history);
		**history = (struct history){ track,
					      spool_view(&track->timeline),
					      spool_view(&track->points),
					      spool_view(&track->timed_samples),
					      track->points.count,
					      track->timed_samples.count };
	}
	(*history)->is_awake = true;
	vector_push(&histories->awake, *history);
	return *history;
}

static void rest_all(struct histories *histories)
{
	vector_each(history, &histories->awake) {
		spool_rest(&(*history)->timeline);
		spool_rest(&(*history)->points);
		spool_rest(&(*history)->timed_samples);
		if ((*history)->shortcuts)
			shortcuts_rest((*history)->shortcuts);
		(*history)->is_awake = false;
	}
	histories->awake.count = 0;
}

void histories_trim(struct histories *histories)
{
	if (histories->awake.count > AWAKE_LIMIT)
		rest_all(histories);
}

void histories_release(struct histories *histories)
{
	rest_all(histories);
	for (location_id id = 0; histories->by_location && id < histories->study->location_count;
	     id++)
		if (histories->by_location[id]) {
			shortcuts_free(histories->by_location[id]->shortcuts);
			free(histories->by_location[id]);
		}
	free(histories->by_location);
	vector_release(&histories->awake);
}
