#include "analysis/shipping.h"

#include "crew/parcel.h"

#define parcel_table(parcel, table) \
	(parcel_vector(parcel, table), parcel_map(parcel, &(table)->rows))

typedef VECTOR(struct segment) segment_list;

struct shipper {
	struct study *study;
	activity_id *renumbered; /* by this process's segment: what the leader calls it */
};

static segment_list ship_segments(const struct study *study, struct parcel *parcel)
{
	segment_list segments = { study->segments.items, study->segments.count };

	parcel_vector(parcel, &segments);
	return segments;
}

static void pool_segments(void *context, size_t member UNUSED, struct parcel *parcel)
{
	struct study *study = context;
	segment_list segments = ship_segments(study, parcel);

	if (!parcel->is_incoming)
		return;
	vector_each(segment, &segments)
		study_segment(study, segment->from, segment->to);
	vector_release(&segments);
}

static void number_segments(void *context, size_t index UNUSED, struct parcel *parcel)
{
	struct shipper *shipper = context;
	const struct study *study = shipper->study;
	segment_list all = ship_segments(study, parcel);

	if (!parcel->is_incoming)
		return;
	shipper->renumbered = allocate(study->segments.count, sizeof *shipper->renumbered);
	vector_each(segment, &all) {
		const struct segment *own =
			table_find(&study->segments, segment->from, segment->to);
		if (own)
			shipper->renumbered[own - study->segments.items] =
				study->first_segment + (segment - all.items);
	}
	vector_release(&all);
}

static activity_id renumber(const struct shipper *shipper, activity_id activity)
{
	return is_segment(shipper->study, activity)
		       ? shipper->renumbered[activity - shipper->study->first_segment]
		       : activity;
}

static void renumber_timeline(void *context, void *records, size_t count)
{
	for (struct timeline_entry *entry = records; count--; entry++)
		if (entry->what < ENTRY_SAMPLE)
			entry->what = renumber(context, entry->what & ~ENTRY_LONG) |
				      (entry->what & ENTRY_LONG);
}

static void renumber_tables(const struct shipper *shipper, struct track *track)
{
	map_release(&track->usages.rows);
	vector_each(usage, &track->usages) {
		usage->activity = renumber(shipper, usage->activity);
		usage->guess = renumber(shipper, usage->guess);
		*map_slot(&track->usages.rows, usage->activity, 0) =
			usage - track->usages.items + 1;
	}
	map_release(&track->samples.rows);
	vector_each(sum, &track->samples) {
		sum->segment = renumber(shipper, sum->segment);
		*map_slot(&track->samples.rows, sum->segment, sum->node) =
			sum - track->samples.items + 1;
	}
}

static void ship_track(struct shipper *shipper, struct track *track, struct parcel *parcel)
{
	struct spill *spill = &shipper->study->spill;

	if (!parcel->is_incoming)
		renumber_tables(shipper, track);
	parcel_value(parcel, track);
	spool_ship(&track->timeline, spill, parcel, renumber_timeline, shipper);
	spool_ship(&track->steps, spill, parcel, NULL, NULL);
	spool_ship(&track->timed_samples, spill, parcel, NULL, NULL);
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
		parcel_vector(parcel, &track->overviews[layer].kept);
	parcel_table(parcel, &track->usages);
	parcel_table(parcel, &track->samples);
	parcel_table(parcel, &track->sends);
	parcel_table(parcel, &track->amounts);
}

static void ship_rank(void *context, size_t rank, struct parcel *parcel)
{
	struct shipper *shipper = context;
	struct study *study = shipper->study;

	for (location_id id = study->rank_starts[rank]; id < study->rank_starts[rank + 1]; id++)
		ship_track(shipper, &study->tracks[id], parcel);
	if (study->spill.failure)
		crew_fail(parcel->crew, spill_error(&study->spill));
}

void ship_tracks(struct study *study)
{
	struct crew *crew = study->options->crew;
	const struct tree *tree = &study->result->tree;
	struct shipper shipper = { study };

	if (!crew)
		return;
	crew_agree(crew,
		   hash_bytes(study->location_count, tree->nodes.items,
			      tree->nodes.count * sizeof *tree->nodes.items),
		   "the input or the binaries that they find");
	crew_ship(crew, TO_LEADER, crew->size, pool_segments, study);
	crew_ship(crew, TO_ALL, 1, number_segments, &shipper);
	crew_ship(crew, TO_LEADER, study->rank_count, ship_rank, &shipper);
	free(shipper.renumbered);
	if (!crew_leads(crew)) {
		study_clear_tracks(study);
		spill_close_brief_files(&study->spill);
	}
}

static void ship_corrections(void *context, size_t index UNUSED, struct parcel *parcel)
{
	struct study *study = context;

	study_next_correction(study, 0); /* so that there are some */
	parcel_value(parcel, &study->correction_count);
	for (size_t i = 0; i < study->location_count * CORRECTION_LIMIT; i++) {
		if (i % CORRECTION_LIMIT >= study->correction_count)
			continue;
		if (parcel->is_incoming)
			spool_release(&study->corrections[i]);
		spool_ship(&study->corrections[i], &study->spill, parcel, NULL, NULL);
	}
}

bool ship_next_order(struct study *study, bool again)
{
	uint64_t order = again;

	crew_announce(study->options->crew, &order);
	if (order)
		crew_ship(study->options->crew, TO_ALL, 1, ship_corrections, study);
	return order;
}
