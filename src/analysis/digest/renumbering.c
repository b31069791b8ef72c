#include "analysis/digest/renumbering.h"

#include "crew/parcel.h"

typedef VECTOR(struct segment) segment_list;

/* Makes each of the sender's segments known to the receiver, in the sender's order. */
static void ship_segments(void *context, size_t index UNUSED, struct parcel *parcel)
{
	struct study *study = context;
	segment_list segments = { study->segments.items, study->segments.count };

	parcel_vector(parcel, &segments);
	if (!parcel->is_incoming)
		return;
	vector_each(segment, &segments)
		study_segment(study, segment->from, segment->to);
	vector_release(&segments);
}

struct renumbering {
	struct study *study;
	VECTOR(activity_id) numbers; /* by this process's segment: what the leader calls it */
};

static activity_id renumber(const struct renumbering *renumbering, activity_id activity)
{
	return is_segment(renumbering->study, activity)
		       ? renumbering->numbers.items[activity - renumbering->study->first_segment]
		       : activity;
}

/* Into a new spool, because a page that is changed is no longer compressed. */
static void renumber_timeline(const struct renumbering *renumbering, struct spool *timeline)
{
	scoped(spool_release) struct spool old = *timeline;

	spool_init(timeline, &renumbering->study->spill, sizeof(struct timeline_entry));
	for (uint64_t i = 0; i < old.count; i++) {
		struct timeline_entry entry = *(const struct timeline_entry *)spool_read(&old, i);
		if (entry.what < ENTRY_SAMPLE)
			entry.what = renumber(renumbering, entry.what & ~ENTRY_LONG) |
				     (entry.what & ENTRY_LONG);
		*(struct timeline_entry *)spool_append(timeline) = entry;
	}
	spool_rest(timeline);
}

static void renumber_tables(const struct renumbering *renumbering, struct track *track)
{
	map_release(&track->usages.rows);
	vector_each(usage, &track->usages) {
		usage->activity = renumber(renumbering, usage->activity);
		*map_slot(&track->usages.rows, usage->activity, 0) =
			usage - track->usages.items + 1;
	}
	map_release(&track->samples.rows);
	vector_each(sum, &track->samples) {
		sum->segment = renumber(renumbering, sum->segment);
		*map_slot(&track->samples.rows, sum->segment, sum->node) =
			sum - track->samples.items + 1;
	}
}

static void renumber_rank(void *context, size_t rank, unsigned worker UNUSED)
{
	const struct renumbering *renumbering = context;
	const struct study *study = renumbering->study;

	for (location_id id = study->rank_starts[rank]; id < study->rank_starts[rank + 1]; id++) {
		renumber_timeline(renumbering, &study->tracks[id].timeline);
		renumber_tables(renumbering, &study->tracks[id]);
	}
}

void agree_on_segments(struct study *study)
{
	struct crew *crew = study->options->crew;
	struct renumbering renumbering = { study };
	scoped(table_release) __typeof__(study->segments) own = { 0 };
	bool differ = false;

	crew_ship(crew, TO_LEADER, crew->size, ship_segments, study);
	if (!crew_leads(crew)) {
		own = study->segments;
		study->segments = (__typeof__(own)){ 0 };
	}
	crew_broadcast(crew, ship_segments, study);
	vector_each(segment, &own) {
		activity_id number = study_segment(study, segment->from, segment->to);
		differ |= number != study->first_segment + renumbering.numbers.count;
		vector_push(&renumbering.numbers, number);
	}
	if (differ)
		crew_for(crew, study->rank_count, study->options->jobs, renumber_rank,
			 &renumbering);
	vector_release(&renumbering.numbers);
}
