#include "analysis/causes/critical_path.h"

#include "analysis/causes/history.h"

/* The path is on this location from then until the next leg begins. */
struct leg {
	uint64_t location, begin;
};

struct path_walk {
	const struct study *study;
	struct histories histories;
	struct path_part *parts;
	location_id location;
	mark place;	   /* the path is known from here on */
	struct spool legs; /* the last one first */

	/* Sums for the location, kept by activity until the path leaves it. */
	uint64_t *ticks;
	uint32_t *visits;
	VECTOR(activity_id) activities;
	uint64_t ticks_to_skip;
	bool slice_counted;
};

static ALWAYS_INLINE void add_slice(void *sink, activity_id activity, uint64_t ticks)
{
	struct path_walk *walk = sink;
	uint64_t skipped = MIN(ticks, walk->ticks_to_skip);

	walk->ticks_to_skip -= skipped;
	walk->slice_counted = skipped < ticks;
	if (unlikely(!walk->visits[activity]++))
		vector_push(&walk->activities, activity);
	walk->ticks[activity] += ticks - skipped;
}

static ALWAYS_INLINE void add_sample(void *sink, struct timeline_sample sample)
{
	struct path_walk *walk = sink;

	if (walk->slice_counted)
		samples_add(&walk->parts[walk->location].samples,
			    (struct sample_sum){ sample.segment, sample.node, 1, sample.ns });
}

/* Puts the location's time from `position` on onto the path, but for the first `waited` ticks. */
static void walk_back_to(struct path_walk *walk, uint64_t position, uint64_t waited)
{
	usage_table *usages = &walk->parts[walk->location].usages;

	walk->ticks_to_skip = waited;
	timeline_walk(&history_of(&walk->histories, walk->location)->timeline, position,
		      mark_position(walk->place), walk, add_slice, add_sample);
	vector_each(activity, &walk->activities) {
		struct usage *usage = table_row(usages, *activity, 0, (struct usage){ *activity });
		usage->ticks += walk->ticks[*activity];
		usage->visits += walk->visits[*activity];
		walk->ticks[*activity] = walk->visits[*activity] = 0;
	}
	walk->activities.count = 0;
	histories_trim(&walk->histories);
}

/* A location that polls only now and then is busy with something else. */
static bool was_idle(const struct wait *wait)
{
	return wait->ticks >= wait->span / 4;
}

/* Threads that are still there end with their process. Others outlive a main thread that exits. */
static bool ends_run(const struct study *study, location_id id)
{
	const struct location *location = &study->result->locations.items[id];
	const struct track *track = &study->tracks[id];
	const struct track *first = &study->tracks[study->rank_starts[location->rank]];

	return !location->thread || (location->kind == LOCATION_THREAD && track->steps.count &&
				     !study->options->classic && !track->teamwork.is_worker &&
				     track->end > first->end + (first->end - first->begin) / 16);
}

/* Scalasca's path runs from MPI_Init to MPI_Finalize. Ours covers the whole run. */
static void choose_end(struct path_walk *walk, const struct ledger *ledger)
{
	const struct study *study = walk->study;

	if (study->options->classic && ledger->last_finalizer != NO_LOCATION) {
		walk->location = ledger->last_finalizer;
		walk->place = ledger->finalize_mark;
		return;
	}
	for (location_id id = 1; id < study->location_count; id++)
		if (ends_run(study, id) &&
		    study->tracks[id].end > study->tracks[walk->location].end)
			walk->location = id;
	walk->place = mark_at(study->tracks[walk->location].timeline.count, 0);
}

static void add_leg(struct path_walk *walk, uint64_t begin)
{
	*(struct leg *)spool_append(&walk->legs) = (struct leg){ walk->location, begin };
}

static void draw_legs(struct path_walk *walk)
{
	for (uint64_t i = walk->legs.count; i--;) {
		struct leg leg = *(const struct leg *)spool_read(&walk->legs, i);
		struct track *track = &walk->study->tracks[leg.location];
		uint64_t end = i ? ((const struct leg *)spool_read(&walk->legs, i - 1))->begin
				 : track->end;

		overview_add(&track->overviews[LAYER_CRITICAL_PATH],
			     (struct stretch){ .share = 1, .begin = leg.begin, .end = end });
	}
	spool_release(&walk->legs);
}

struct path_walk *critical_path_start(const struct ledger *ledger)
{
	struct study *study = ledger->study;
	size_t activity_count = study->first_segment + study->segments.count;
	struct path_walk *walk = allocate(1, sizeof *walk);

	*walk = (struct path_walk){ study,
				    { study },
				    allocate(study->location_count, sizeof *walk->parts),
				    .ticks = allocate(activity_count, sizeof *walk->ticks),
				    .visits = allocate(activity_count, sizeof *walk->visits) };
	spool_init_large(&walk->legs, &study->spill, sizeof(struct leg));
	choose_end(walk, ledger);
	return walk;
}

void critical_path_follow(struct path_walk *walk, const struct logged_wait *waits, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct wait *wait = &waits[i].wait;
		if (wait->waiter != walk->location || wait->mark >= walk->place || !was_idle(wait))
			continue;
		walk_back_to(walk, mark_position(wait->mark), wait->span);
		add_leg(walk, wait->begin + wait->span);
		walk->location = wait->cause;
		walk->place = wait->cause_mark;
	}
}

struct path_part *critical_path_finish(struct path_walk *walk)
{
	const struct track *first = &walk->study->tracks[walk->location];
	struct path_part *parts = walk->parts;

	walk_back_to(walk, walk->study->options->classic ? first->init_position : 0, 0);
	add_leg(walk, first->begin);
	draw_legs(walk);
	histories_release(&walk->histories);
	free(walk->ticks);
	free(walk->visits);
	vector_release(&walk->activities);
	free(walk);
	return parts;
}

void critical_path_release(struct path_part *parts, size_t location_count)
{
	for (size_t i = 0; parts && i < location_count; i++) {
		table_release(&parts[i].usages);
		table_release(&parts[i].samples);
	}
	free(parts);
}
