#include "analysis/causes/history.h"

#include "analysis/causes/shortcuts.h"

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

void histories_trim(struct histories *histories, size_t limit)
{
	if (histories->awake.count <= limit)
		return;
	vector_each(history, &histories->awake) {
		spool_rest(&(*history)->timeline);
		spool_rest(&(*history)->points);
		spool_rest(&(*history)->timed_samples);
		(*history)->is_awake = false;
	}
	histories->awake.count = 0;
}

void histories_release(struct histories *histories)
{
	histories_trim(histories, 0);
	for (location_id id = 0; histories->by_location && id < histories->study->location_count;
	     id++)
		if (histories->by_location[id]) {
			shortcuts_free(histories->by_location[id]->shortcuts);
			free(histories->by_location[id]);
		}
	free(histories->by_location);
	vector_release(&histories->awake);
}
