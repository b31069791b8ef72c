/*
 * What the passes of one analysis share. They run in this order:
 *
 *   digest    each rank alone: events -> profile, timeline, steps
 *   replay    all steps by time: messages and collectives -> waits, points, the wait log
 *   backward  the wait log in reverse: delay costs and the critical path
 *
 * Times are ticks until they go into the result.
 */
#pragma once

#include "analysis/analyze.h"
#include "analysis/table.h"
#include "analysis/timeline.h"

#define NO_LOCATION UINT32_MAX

/* The time from the end of one call to the start of the next. ROOT_NODE: the thread's own end. */
struct segment {
	node_id from, to;
};

/* One location's exact time in one activity. */
struct usage {
	activity_id activity;
	uint64_t ticks, visits;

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
};

/* Messages from one call path to one rank, of one size class. */
struct send_sum {
	node_id node;
	uint32_t receiver, size_bits;
	uint64_t messages, bytes;
};

/* One location's value of a metric, in ticks if it is a time. */
struct tally {
	metric_id metric;
	node_id node;
	double value;
};

typedef KEYED(struct sample_sum) sample_table;

/* All that is known of one location. */
struct track {
	uint64_t begin, end;
	struct spool timeline; /* struct timeline_entry */
	struct spool steps;    /* struct step */
	struct spool points;   /* struct point */
	KEYED(struct usage) usages;
	sample_table samples;
	KEYED(struct send_sum) sends;
	KEYED(struct tally) tallies;
	uint64_t sample_period_ns; /* the mean */
};

struct study {
	struct trace *trace;
	struct result *result;
	const struct analysis_options *options;
	struct spill spill;

	size_t location_count, rank_count;
	struct track *tracks;
	location_id *rank_starts; /* by rank, and one more: the first of its locations */

	activity_id first_segment;
	KEYED(struct segment) segments;
	pthread_mutex_t segments_lock;
};

void study_init(struct study *study, struct trace *trace, const struct analysis_options *options);
void study_release(struct study *study);

/* Any thread may call this. The number differs from run to run, so nothing may be ordered by it. */
activity_id study_segment(struct study *study, node_id from, node_id to);

static inline bool is_segment(const struct study *study, activity_id activity)
{
	return activity >= study->first_segment;
}

static inline double study_seconds(const struct study *study, double ticks)
{
	return ticks / study->trace->ticks_per_second;
}

static inline void track_count(struct track *track, metric_id metric, node_id node, double amount)
{
	table_row(&track->tallies, map_pair(metric, node), 0, (struct tally){ metric, node })
		->value += amount;
}

static inline void samples_add(sample_table *samples, struct sample_sum sum)
{
	struct sample_sum *row = table_row(samples, sum.segment, sum.node,
					   (struct sample_sum){ sum.segment, sum.node });
	row->count += sum.count;
	row->cpu_ns += sum.cpu_ns;
}
