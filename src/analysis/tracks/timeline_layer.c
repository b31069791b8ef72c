#include "analysis/tracks/timeline_layer.h"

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

void strips_start(struct study *study)
{
	const struct stretch_observer *observer = study->options->observer;

	if (observer)
		observer->start(observer->self, study->location_count);
	for (location_id id = 0; id < study->location_count; id++) {
		struct track *track = &study->tracks[id];
		uint64_t lifetime = track->end - MIN(track->begin, track->end);
		for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
			size_t budget = budget_of(study, id, layer);
			track->strips[layer] = (struct strip){ .merger.layer = layer,
							       .budget = budget,
							       .first_grain = lifetime / budget + 1,
							       .location = id,
							       .observer = observer };
		}
	}
}

/* Leaves the last stretch open. */
static void coarsen(struct strip *strip)
{
	struct merger *merger = &strip->merger;
	uint64_t grain = MAX(2 * merger->grain, strip->first_grain);
	struct stretch done;
	size_t count = 0;

	if (merger_flush(merger, &done))
		vector_push(&strip->kept, done);
	*merger = (struct merger){ merger->layer, grain };
	vector_each(stretch, &strip->kept)
		if (merger_add(merger, *stretch, &done))
			strip->kept.items[count++] = done;
	strip->kept.count = count;
}

/* Accounts for the code that strip_add_code() passed over. */
static void catch_up(struct strip *strip, uint64_t ticks)
{
	struct stretch *open = &strip->merger.open;

	if (strip->merger.layer == LAYER_CODE && strip->merger.is_open && open->end < ticks) {
		open->end = ticks;
		open->merged = true;
	}
}

void strip_add(struct strip *strip, struct stretch stretch)
{
	struct merger *merger = &strip->merger;
	struct stretch done;

	if (merger->layer == LAYER_MESSAGES)
		stretch.end = MAX(stretch.end, merger->open.end);
	else if ((stretch.begin = MAX(stretch.begin, merger->open.end)) >= stretch.end)
		return;
	if (strip->observer)
		strip->observer->see(strip->observer->self, strip->location, merger->layer,
				     &stretch);
	catch_up(strip, stretch.begin);
	if (merger_add(merger, stretch, &done))
		vector_push(&strip->kept, done);
	while (strip->kept.count >= strip->budget)
		coarsen(strip);
	if (!strip->observer)
		strip->quiet_until = MIN(merger->moment, merger->open.begin + merger->grain);
}

static void publish_strip(struct study *study, struct strip *strip)
{
	struct stretch done;

	catch_up(strip, MIN(study->tracks[strip->location].end, strip->quiet_until));
	if (merger_flush(&strip->merger, &done))
		vector_push(&strip->kept, done);
	vector_each(stretch, &strip->kept)
		vector_push(&study->result->spans,
			    stretch_to_span(stretch, strip->location, strip->merger.layer,
					    study->start_ticks, study->trace->ticks_per_second));
	vector_release(&strip->kept);
}

void strips_publish(struct study *study)
{
	const struct stretch_observer *observer = study->options->observer;

	for (location_id id = 0; id < study->location_count; id++)
		for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
			publish_strip(study, &study->tracks[id].strips[layer]);
	if (observer)
		observer->finish(observer->self, study->start_ticks,
				 study->trace->ticks_per_second);
}
