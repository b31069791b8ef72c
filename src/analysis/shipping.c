#include "analysis/shipping.h"

#include "analysis/digest/renumbering.h"

#include "crew/parcel.h"

static void ship_steps_of_track(struct study *study, struct track *track, struct parcel *parcel)
{
	parcel_value(parcel, &track->begin);
	parcel_value(parcel, &track->end);
	parcel_value(parcel, &track->teamwork);
	parcel_value(parcel, &track->communicates);
	parcel_value(parcel, &track->unaccounted_ns);
	parcel_value(parcel, &track->stretch);
	parcel_value(parcel, &track->init_position);
	spool_ship(&track->steps, &study->spill, parcel);
	parcel_table(parcel, &track->amounts);
	parcel_table(parcel, &track->runners);
}

static void ship_history(struct study *study, struct track *track, struct parcel *parcel)
{
	parcel_value(parcel, &track->usage_count);
	parcel_value(parcel, &track->sample_period_ns);
	spool_ship(&track->timeline, &study->spill, parcel);
	spool_ship(&track->timed_samples, &study->spill, parcel);
}

static void ship_profile(struct study *study UNUSED, struct track *track, struct parcel *parcel)
{
	parcel_table(parcel, &track->usages);
	parcel_table(parcel, &track->samples);
	parcel_table(parcel, &track->sends);
	parcel_value(parcel, &track->overviews[LAYER_CODE]);
	parcel_vector(parcel, &track->overviews[LAYER_CODE].kept);
}

/* One part of each track, on its way. */
struct cargo {
	struct study *study;
	void (*ship)(struct study *study, struct track *track, struct parcel *parcel);
	void (*use)(void *context, location_id location);
	void *context;
};

static void ship_rank(void *context, size_t rank, struct parcel *parcel)
{
	const struct cargo *cargo = context;
	struct study *study = cargo->study;

	for (location_id id = study->rank_starts[rank]; id < study->rank_starts[rank + 1]; id++)
		cargo->ship(study, &study->tracks[id], parcel);
}

static void use_rank(void *context, size_t rank)
{
	const struct cargo *cargo = context;
	const location_id *starts = cargo->study->rank_starts;

	for (location_id id = starts[rank]; id < starts[rank + 1]; id++)
		cargo->use(cargo->context, id);
}

void ship_steps(struct study *study)
{
	struct crew *crew = study->options->crew;
	const struct tree *tree = &study->result->tree;

	if (!crew)
		return;
	crew_agree(crew,
		   hash_bytes(study->location_count, tree->nodes.items,
			      tree->nodes.count * sizeof *tree->nodes.items),
		   "the input or the binaries that they find");
	crew_ship(crew, TO_LEADER, study->rank_count, ship_rank,
		  &(struct cargo){ study, ship_steps_of_track });
}

static void ship_latest_corrections(void *context, size_t index UNUSED, struct parcel *parcel)
{
	struct study *study = context;

	for (location_id id = 0; id < study->location_count; id++)
		spool_ship(study_next_correction(study, id), &study->spill, parcel);
}

void ship_corrections(struct study *study)
{
	crew_broadcast(study->options->crew, ship_latest_corrections, study);
}

static void ship_ledger(void *context, size_t index UNUSED, struct parcel *parcel)
{
	struct ledger *ledger = context;
	struct study *study = ledger->study;

	parcel_table(parcel, &ledger->origins);
	spool_ship(&ledger->log, &study->spill, parcel);
	spool_ship(&ledger->windows, &study->spill, parcel);
	for (location_id id = 0; id < study->location_count; id++)
		spool_ship(&study->tracks[id].points, &study->spill, parcel);
}

void ship_histories(struct ledger *ledger)
{
	struct study *study = ledger->study;
	struct crew *crew = study->options->crew;

	if (!crew)
		return;
	agree_on_segments(study);
	crew_ship(crew, TO_ALL, study->rank_count, ship_rank,
		  &(struct cargo){ study, ship_history });
	crew_broadcast(crew, ship_ledger, ledger);
}

void gather_profiles(struct study *study, void (*use)(void *context, location_id location),
		     void *context)
{
	crew_gather(study->options->crew, study->rank_count, ship_rank, use_rank,
		    &(struct cargo){ study, ship_profile, use, context });
}
