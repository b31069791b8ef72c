/*
 * What the replay finds, on its way to the locations that it concerns. A second thread takes it
 * there, a batch at a time: see by_location.h. Until postings_flush(), that thread owns the
 * tracks' points, amounts and overviews of waits.
 */
#pragma once

#include "analysis/storage/by_location.h"
#include "analysis/waits/histogram.h"
#include "analysis/waits/sync_points.h"

enum posting_kind {
	POSTING_POINT,
	POSTING_WAIT,
	POSTING_AMOUNT,
	POSTING_PART, /* an amount of ticks that has statistics too */
};

struct posting {
	uint16_t kind, metric;
	uint16_t tally; /* of a wait: the metric that counts it, or METRIC_NONE */
	union {
		struct point point;
		struct {
			node_id node;
			location_id cause;
			uint64_t amount;
			uint64_t begin, length; /* of a wait, whose `amount` of ticks may be less */
			uint64_t whole_ticks;	/* as for ledger_add() */
		};
	};
};

struct posting_batch {
	VECTOR(struct posting) postings;
	VECTOR(location_id) locations;
};

/* Set the study and zero the rest. */
struct postings {
	struct study *study;
	struct posting_batch open;
	struct background delivery;

	/* The second thread's, in other cache lines than what the first one writes. */
	char gap[128];
	struct posting_batch closed;
	KEYED(struct wait_link) links; /* in ticks */
	struct histogram *histograms[BUILTIN_METRIC_COUNT];
};

void postings_send(struct postings *postings);

/* To be filled in place. */
static ALWAYS_INLINE struct posting *postings_add(struct postings *postings, location_id location)
{
	if (unlikely(postings->open.postings.count == postings->open.postings.capacity))
		postings_send(postings);
	size_t index = postings->open.postings.count++;
	/* The other core has these lines, and a write to one would wait for it. */
	__builtin_prefetch(postings->open.postings.items +
				   MIN(index + 16, postings->open.postings.capacity - 1),
			   1);
	postings->open.locations.items[index] = location;
	return &postings->open.postings.items[index];
}

/* Returns when all have arrived. */
void postings_flush(struct postings *postings);

/* Counts the waits in the tracks, and fills the result's links and statistics. */
void postings_publish(struct postings *postings);
void postings_release(struct postings *postings);
