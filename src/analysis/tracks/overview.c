#include "analysis/tracks/overview.h"

#include "analysis/study.h"

/*
 * Stretches of code. Main threads share the whole budget, and all threads share it once more. It is
 * overdrawn, up to a limit, for each to have a fair number.
 */
enum {
	WHOLE_BUDGET = 48 << 10,
	OVERDRAWN_BUDGET = 512 << 10,
	LEAST_BUDGET = 8,
	FAIR_BUDGET = 32,
	MOST_BUDGET = 16 << 10,
};

static size_t budget_of(const struct study *study, location_id id, enum layer layer)
{
	bool is_main = study->result->locations.items[id].thread == 0;
	size_t sharers = is_main ? study->rank_count : study->location_count;
	size_t share = MAX(WHOLE_BUDGET / sharers, MIN(OVERDRAWN_BUDGET / sharers, FAIR_BUDGET));

	return MIN(MAX(share, LEAST_BUDGET), MOST_BUDGET) / (layer == LAYER_CODE ? 1 : 2);
}

void overviews_start(struct study *study)
{
	const struct stretch_observer *observer = study->options->observer;

	if (observer)
		observer->start(observer->self, study->location_count);
	for (location_id id = 0; id < study->location_count; id++) {
		struct track *track = &study->tracks[id];
		uint64_t lifetime = track->end - MIN(track->begin, track->end);
		for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
			size_t budget = budget_of(study, id, layer);
			track->overviews[layer] =
				(struct overview){ .merger.layer = layer,
						   .budget = budget,
						   .first_grain = lifetime / budget + 1,
						   .location = id,
						   .observer = observer };
		}
	}
}

/* Leaves the last stretch open. */
static void coarsen(struct overview *overview)
{
	struct merger *merger = &overview->merger;
	uint64_t grain = MAX(2 * merger->grain, overview->first_grain);
	struct stretch done;
	size_t count = 0;

	if (merger_flush(merger, &done))
		vector_push(&overview->kept, done);
	*merger = (struct merger){ merger->layer, grain };
	vector_each(stretch, &overview->kept)
		if (merger_add(merger, *stretch, &done))
			overview->kept.items[count++] = done;
	overview->kept.count = count;
}

/* Accounts for the code that overview_add_code() passed over. */
static void catch_up(struct overview *overview, uint64_t ticks)
{
	struct stretch *open = &overview->merger.open;

	if (overview->merger.layer == LAYER_CODE && overview->merger.is_open && open->end < ticks) {
		open->end = ticks;
		open->merged = true;
	}
}

void overview_add(struct overview *overview, struct stretch stretch)
{
	struct merger *merger = &overview->merger;
	struct stretch done;

	if (merger->layer == LAYER_MESSAGES)
		stretch.end = MAX(stretch.end, merger->open.end);
	else if ((stretch.begin = MAX(stretch.begin, merger->open.end)) >= stretch.end)
		return;
	if (overview->observer)
		overview->observer->see(overview->observer->self, overview->location, merger->layer,
					&stretch);
	catch_up(overview, stretch.begin);
	if (merger_add(merger, stretch, &done))
		vector_push(&overview->kept, done);
	while (overview->kept.count >= overview->budget)
		coarsen(overview);
	if (!overview->observer)
		overview->quiet_until = MIN(merger->moment, merger->open.begin + merger->grain);
}

static void publish_overview(struct study *study, struct overview *overview)
{
	struct stretch done;

	catch_up(overview, MIN(study->tracks[overview->location].end, overview->quiet_until));
	if (merger_flush(&overview->merger, &done))
		vector_push(&overview->kept, done);
	vector_each(stretch, &overview->kept)
		vector_push(&study->result->spans,
			    stretch_to_span(stretch, overview->location, overview->merger.layer,
					    study->start_ticks, study->trace->ticks_per_second));
	vector_release(&overview->kept);
}

void overviews_publish(struct study *study)
{
	const struct stretch_observer *observer = study->options->observer;

	for (location_id id = 0; id < study->location_count; id++)
		for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
			publish_overview(study, &study->tracks[id].overviews[layer]);
	if (observer)
		observer->finish(observer->self, study->start_ticks,
				 study->trace->ticks_per_second);
}
