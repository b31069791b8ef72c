#include "analysis/digest.h"
#include "analysis/profile.h"
#include "base/progress.h"

static void publish_tallies(const struct study *study, location_id location)
{
	vector_each(tally, &study->tracks[location].tallies) {
		enum metric_unit unit = study->result->metrics.items[tally->metric].unit;
		bool is_time = unit != UNIT_COUNT && unit != UNIT_BYTES;
		result_add(study->result, tally->metric, location, tally->node,
			   is_time ? study_seconds(study, tally->value) : tally->value);
	}
}

struct error *analyze(struct trace *trace, const struct analysis_options *options)
{
	scoped(study_release) struct study study;

	study_init(&study, trace, options);
	digest_trace(&study);
	progress_end();
	TRY(spill_error(&study.spill));
	for (location_id id = 0; id < study.location_count; id++) {
		scoped(spread_release) struct spread spread = { 0 };
		spread_track(&spread, &study, &study.tracks[id]);
		profile_count(&study, &study.tracks[id], &spread);
		publish_tallies(&study, id);
	}
	profile_publish_messages(&study);
	result_seal(trace->result);
	return NULL;
}
