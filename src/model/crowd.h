/* Which ranks and threads matter: to one figure, or to the run at all. */
#pragma once

#include "model/selection.h"
#include "model/tally.h"

/* Whether a location has a part worth naming in a tally by location, whose largest is given. */
static inline bool stands_out(double sum, double largest)
{
	return sum > 0 && sum >= largest / 4;
}

static inline bool stands_out_in(const struct tally *tally, uint64_t key)
{
	return stands_out(tally_of(tally, key), tally_largest(tally).sum);
}

/* How many locations stand out. */
size_t crowd_size(const struct tally *by_location);

/* Those that stand out, like "rank 1", "threads 1-3 of ranks 0,2" or "the GPU of rank 1". The
 * caller frees the text. */
char *crowd_words(const struct result *result, const struct tally *by_location);

/* Whether those words need a verb in the plural. */
bool crowd_is_plural(const struct result *result, const struct tally *by_location);

/* The ranks that have a selected location. */
size_t selected_rank_count(const struct result *result, const struct selection *selection);
size_t selected_location_count(const struct result *result, const struct selection *selection);

/* Without the streams of devices; at least 1. */
size_t selected_thread_count(const struct result *result, const struct selection *selection);

/*
 * Deselects threads that slept through the run and held nobody up, like those that MPI libraries
 * start. Their wall time would drown that of the threads that work. Returns how many there were.
 */
size_t deselect_dormant_threads(const struct result *result, struct selection *selection);
