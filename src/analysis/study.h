/*
 * What the passes of one analysis share. They run in this order:
 *
 *   digest    each rank alone: events -> profile, timeline, steps
 *   replay    all steps by time: messages and collectives -> waits, points, the wait log
 *   backward  the wait log in reverse: delay costs, and the critical path
 *   summary   each rank in turn: time by activity -> time by call path
 *
 * Times are ticks until they go into the result.
 */
#pragma once

#include "analysis/analyze.h"
#include "analysis/storage/table.h"
#include "analysis/tracks/clock_correction.h"
#include "analysis/tracks/overview.h"
#include "analysis/tracks/timeline.h"

#define NO_LOCATION UINT32_MAX

/* Added to a node at which a segment ends, if the segment lies below it and not around it. */
#define SEGMENT_INSIDE (UINT32_C(1) << 31)

/* The time from the end of one call to the start of the next. ROOT_NODE: the thread's own end. */
struct segment {
	node_id from, to;
};

/* One location's exact time in one activity. */
struct usage {
	activity_id activity;
	bool is_poll_sleep; /* see poll_sleeps.h */
	uint64_t ticks, visits;
	uint64_t receives[2], received_bytes; /* with a payload, and without */

	node_id guess; /* of what runs in a segment: its latest sample, or the code around it */

	/* What followed it last time, which saves the digest most look-ups. */
	node_id next_node;
	uint32_t next_usage, next_segment_usage;

	/* The polls that failed here since the location's latest step. */
	uint64_t polls_after_step, polls_begin, polls_position, polls_ticks;
};

/* One location's samples of one node, in a segment or, if that is ROOT_NODE, in calls. */
struct sample_sum {
	activity_id segment;
	node_id node;
	uint64_t count, cpu_ns;
	uint64_t blocked_ns, starved_ns; /* measured, not sampled: asleep, and without a core */
};

/* Messages from one call path to one rank, of one size class. */
struct send_sum {
	node_id node;
	uint32_t receiver, size_bits;
	uint64_t messages, bytes;
};

/* One location's value of a metric, in ticks if it is a time. */
struct amount {
	metric_id metric;
	node_id node;
	double value;
};

typedef KEYED(struct usage) usage_table;
typedef KEYED(struct sample_sum) sample_table;

/* A sample between calls, or a measured time off the CPU that ends at `ticks`. */
struct timed_sample {
	uint32_t role; /* enum sample_role */
	node_id node;
	uint64_t ticks, ns;
};

/* A thread's part in teams that are not nested. */
struct teamwork {
	uint64_t regions;
	location_id master; /* of the latest */
	uint32_t width;	    /* of the largest that it was the master of */
	bool is_worker;	    /* also in a nested one */
};

/* All that is known of one location. A new field needs a line in shipping.c. */
struct track {
	uint64_t begin, end;
	struct spool timeline;	    /* struct timeline_entry */
	struct spool steps;	    /* struct step */
	struct spool points;	    /* struct point */
	struct spool timed_samples; /* only if the rank has other locations */
	struct teamwork teamwork;
	bool communicates; /* with other ranks */
	struct overview overviews[LAYER_COUNT];
	usage_table usages;
	sample_table samples;
	KEYED(struct send_sum) sends;
	KEYED(struct amount) amounts;
	KEYED(location_id) runners; /* by node: the queue whose work its timeline has taken on */
	uint32_t usage_count;	    /* for those who do not have the usages */
	double sample_period_ns;    /* the mean */
	double unaccounted_ns;	    /* of its life: neither CPU time, nor measured off the CPU */
	double stretch;		    /* how much longer its computing took for lack of a core */
	uint64_t init_position;	    /* of the timeline, as MPI_Init is entered */
	uint64_t poll_sleeps_end;   /* of the timeline, after the latest sleep */
};

struct study {
	struct trace *trace;
	struct result *result;
	const struct analysis_options *options;
	struct spill spill;

	uint64_t start_ticks; /* of the run, by the corrected clock */
	size_t location_count, rank_count;
	struct track *tracks;
	location_id *rank_starts; /* by rank, and one more: the first of its locations */

	struct spool *corrections; /* CORRECTION_LIMIT for each location, or NULL */
	size_t correction_count;

	node_id idle_node; /* for workers between teams; ROOT_NODE if that is charged nowhere */
	activity_id first_segment;
	KEYED(struct segment) segments;
	pthread_mutex_t segments_lock;
};

void study_init(struct study *study, struct trace *trace, const struct analysis_options *options);
void study_release(struct study *study);

/* Empties the tracks, and gives each its location's lifetime by the uncorrected clock. */
void study_clear_tracks(struct study *study);

/* Frees the timelines and points, which makes room for the sums that follow. */
void study_drop_histories(struct study *study);

/* Any thread may call this. The number differs from run to run, so nothing may be ordered by it. */
activity_id study_segment(struct study *study, node_id from, node_id to);

/* The knots of the correction that is being worked out, to be applied after those in force. */
struct spool *study_next_correction(struct study *study, location_id location);

/* In a crew, only the leader replays, and only its result is completed. */
static inline bool study_leads(const struct study *study)
{
	return crew_leads(study->options->crew);
}

/* Locations with the same value have one clock. */
static inline uint32_t study_clock_of(const struct study *study, location_id id)
{
	const struct location *location = &study->result->locations.items[id];

	return study->trace->clock_per_host ? location->host : location->rank;
}

static inline bool is_segment(const struct study *study, activity_id activity)
{
	return activity >= study->first_segment;
}

static inline struct segment study_segment_ends(const struct study *study, activity_id segment)
{
	return study->segments.items[segment - study->first_segment];
}

static inline double study_seconds(const struct study *study, double ticks)
{
	return ticks / study->trace->ticks_per_second;
}

static inline double study_ns(const struct study *study, double ticks)
{
	return study_seconds(study, ticks) * NS_PER_SECOND;
}

static inline double study_ticks_of_ns(const struct study *study, double ns)
{
	return ns * study->trace->ticks_per_second / NS_PER_SECOND;
}

static inline uint64_t study_since_start(const struct study *study, uint64_t ticks)
{
	return ticks - MIN(study->start_ticks, ticks);
}

/* Whether a location takes part in the run of all ranks, as helper threads of MPI do not. */
static inline bool study_is_actor(const struct study *study, location_id id)
{
	return study->tracks[id].communicates || study->result->locations.items[id].thread == 0;
}

static inline double track_amount(const struct track *track, metric_id metric, node_id node)
{
	const struct amount *amount = table_find(&track->amounts, metric, node);

	return amount ? amount->value : 0;
}

static inline void track_count(struct track *track, metric_id metric, node_id node, double amount)
{
	if (amount != 0)
		table_row(&track->amounts, metric, node, (struct amount){ metric, node })->value +=
			amount;
}

static inline void samples_add(sample_table *samples, struct sample_sum sum)
{
	struct sample_sum *row = table_row(samples, sum.segment, sum.node,
					   (struct sample_sum){ sum.segment, sum.node });
	row->count += sum.count;
	row->cpu_ns += sum.cpu_ns;
	row->blocked_ns += sum.blocked_ns;
	row->starved_ns += sum.starved_ns;
}
