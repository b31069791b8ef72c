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

void study_init(struct study *study, struct trace *trace, const struct analysis_options *options)
{
	struct result *result = trace->result;

	*study = (struct study){ .trace = trace,
				 .result = result,
				 .options = options,
				 .location_count = result->locations.count,
				 .first_segment = result->tree.nodes.count,
				 .segments_lock = PTHREAD_MUTEX_INITIALIZER };
	spill_init(&study->spill, study->location_count * SPOOLS_PER_TRACK);
	index_ranks(study);
	study->tracks = allocate(study->location_count, sizeof *study->tracks);
	for (location_id id = 0; id < study->location_count; id++) {
		study->tracks[id].begin = ticks_at(trace, result->locations.items[id].begin);
		study->tracks[id].end = ticks_at(trace, result->locations.items[id].end);
	}
}

static void track_release(struct track *track)
{
	spool_release(&track->timeline);
	spool_release(&track->steps);
	spool_release(&track->points);
	table_release(&track->usages);
	table_release(&track->samples);
	table_release(&track->sends);
	table_release(&track->tallies);
}

void study_release(struct study *study)
{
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
