#include "analysis/study.h"

#include <math.h>

enum {
	SPOOLS_PER_TRACK = 3
};

static uint64_t ticks_at(const struct trace *trace, double seconds)
{
	return trace->start_ticks + llround(MAX(seconds, 0) * trace->ticks_per_second);
}

static void index_ranks(struct study *study)
{
	study->rank_count = study->result->facts.rank_count;
	vector_each(location, &study->result->locations)
		study->rank_count = MAX(study->rank_count, location->rank + (size_t)1);

	study->rank_starts = allocate(study->rank_count + 1, sizeof *study->rank_starts);
	vector_each(location, &study->result->locations)
		study->rank_starts[location->rank + 1]++;
	for (size_t rank = 0; rank < study->rank_count; rank++)
		study->rank_starts[rank + 1] += study->rank_starts[rank];
}

static node_id add_idle_node(struct tree *tree)
{
	struct frame idle = { tree_string(tree, IDLE_MARKER), .kind = FRAME_MARKER,
			      .paradigm = PARADIGM_OPENMP };

	return tree_child(tree, ROOT_NODE, tree_frame(tree, idle));
}

void study_init(struct study *study, struct trace *trace, const struct analysis_options *options)
{
	struct result *result = trace->result;

	*study = (struct study){ .trace = trace,
				 .result = result,
				 .options = options,
				 .start_ticks = trace->start_ticks,
				 .location_count = result->locations.count,
				 .segments_lock = PTHREAD_MUTEX_INITIALIZER };
	spill_init(&study->spill, study->location_count * SPOOLS_PER_TRACK);
	study->spill.crew = options->crew;
	index_ranks(study);
	if (study->location_count > study->rank_count && (trace->sampled || !options->classic))
		study->idle_node = add_idle_node(&result->tree);
	study->first_segment = result->tree.nodes.count;
	study->tracks = allocate(study->location_count, sizeof *study->tracks);
}

static void drop_history(struct track *track)
{
	spool_release(&track->timeline);
	spool_release(&track->timed_samples);
	spool_release(&track->points);
}

void study_drop_histories(struct study *study)
{
	for (location_id id = 0; id < study->location_count; id++)
		drop_history(&study->tracks[id]);
}

static void track_release(struct track *track)
{
	drop_history(track);
	spool_release(&track->steps);
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		vector_release(&track->overviews[layer].kept);
	table_release(&track->usages);
	table_release(&track->samples);
	table_release(&track->sends);
	table_release(&track->amounts);
	table_release(&track->runners);
}

void study_clear_tracks(struct study *study)
{
	for (location_id id = 0; id < study->location_count; id++) {
		const struct location *location = &study->result->locations.items[id];
		struct track *track = &study->tracks[id];
		track_release(track);
		*track = (struct track){ ticks_at(study->trace, location->begin),
					 ticks_at(study->trace, location->end) };
	}
}

void study_release(struct study *study)
{
	for (size_t i = 0; study->corrections && i < study->location_count * CORRECTION_LIMIT; i++)
		spool_release(&study->corrections[i]);
	free(study->corrections);
	for (location_id id = 0; id < study->location_count; id++)
		track_release(&study->tracks[id]);
	free(study->tracks);
	free(study->rank_starts);
	table_release(&study->segments);
	spill_release(&study->spill);
}

activity_id study_segment(struct study *study, node_id from, node_id to)
{
	pthread_mutex_lock(&study->segments_lock);
	size_t index = table_index(&study->segments, from, to, (struct segment){ from, to });
	pthread_mutex_unlock(&study->segments_lock);
	return study->first_segment + index;
}

struct spool *study_next_correction(struct study *study, location_id location)
{
	size_t count = study->location_count * CORRECTION_LIMIT;

	if (!study->corrections) {
		study->corrections = allocate(count, sizeof *study->corrections);
		for (size_t i = 0; i < count; i++)
			spool_init(&study->corrections[i], &study->spill, sizeof(struct knot));
	}
	return &study->corrections[location * CORRECTION_LIMIT + study->correction_count];
}
