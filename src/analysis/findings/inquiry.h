/* What the makers of findings share. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/findings/jobs.h"
#include "base/text_buffer.h"
#include "model/quantity.h"

/* Smaller savings, as shares of the wall time, are not worth a sentence. */
#define LEAST_SAVING 0.02
/* Even work jitters from step to step, so waits up to this share count as balanced. */
#define JITTER 0.1

/* Shares of anything. */
#define NEARLY_ALL 0.9
#define MOST 0.75
#define NOTABLE_SHARE 0.1

/* What a kind of waiting or idling calls for. Each has findings of its own. */
enum topic {
	TOPIC_NONE,
	TOPIC_IMBALANCE,
	TOPIC_CONTENTION,
	TOPIC_RESULTS, /* of other threads: joins, conditions and semaphores */
	TOPIC_SERIAL,
	TOPIC_LIMITED,
	TOPIC_DEVICES,
};

enum topic topic_of(const struct result *result, metric_id metric);

/* Over all call paths of a function, with callees. */
struct function_sums {
	double time, work;
};

struct inquiry {
	const struct result *result;
	const struct tree *tree;
	const struct selection *selection;
	const struct code_roles *roles;
	struct outline functions;
	struct jobs jobs;
	size_t ranks, threads; /* of the whole run, those that share its work */
	double *idle_workers;  /* by node: how many are idle while a master is there; or NULL */
	bool *spinning;	       /* by node: see spin_loops.h */
	double *time_below;    /* by node of the outline, with callees */
	struct function_sums *sums; /* by frame of the outline */
	struct tally savings;	    /* of the findings so far, by their culprits */
	double wall;
	bool short_of_cores; /* so that one thread may be late with no more work than another */
	bool is_bound_by_devices, has_hidden_waits;
	finding_list findings;
};

/*
 * All ranks over those that ran together with a location: 1, unless jobs follow each other. What
 * each of those saves adds up, so a mean over all ranks is too small by this factor.
 */
static inline double job_turns(const struct inquiry *inquiry, location_id location)
{
	return inquiry->jobs.list.count == 1
		       ? 1
		       : (double)inquiry->ranks / job_of(&inquiry->jobs, location)->ranks;
}

/* The critical path does not lead from one job back to an earlier one. */
static inline bool has_whole_path(const struct inquiry *inquiry)
{
	return result_cells(inquiry->result, METRIC_CRITICAL_PATH).count &&
	       inquiry->jobs.list.count == 1;
}

/* Whether much of a function's time is in other call paths than this node of the outline. */
static inline bool is_shared_helper(const struct inquiry *inquiry, node_id node)
{
	return inquiry->time_below[node] <
	       MOST * inquiry->sums[inquiry->functions.tree.nodes.items[node].frame].time;
}

void examine_profile(struct inquiry *inquiry);
/* Reports the busiest rank if it is so far above the mean. Returns the load balance, or 0. */
double compare_ranks(struct inquiry *inquiry, const cell_list *work, double least_excess);
void find_imbalances(struct inquiry *inquiry);
void find_contention(struct inquiry *inquiry);
void find_gil_contention(struct inquiry *inquiry);
void find_stragglers(struct inquiry *inquiry);
void find_idle_threads(struct inquiry *inquiry);
void find_device_stalls(struct inquiry *inquiry);
void find_spinning(struct inquiry *inquiry);
void find_tolls(struct inquiry *inquiry);

/* These describe the run, and name no code to fix. The first returns whether it said anything. */
bool say_if_mostly_startup(struct inquiry *inquiry);
void say_if_balanced(struct inquiry *inquiry);
void say_where_time_goes(struct inquiry *inquiry);
void say_if_mostly_asleep(struct inquiry *inquiry);

/* The selection's sums by node of the full tree. The caller frees them. */
double *metric_by_node(const struct inquiry *inquiry, metric_id metric);

/* Likewise: the computing, less that in loops which only spin. */
double *work_by_node(const struct inquiry *inquiry);

/* The program's own time, asleep or computing, less what lack of a core added to it. */
cell_list work_cells(const struct result *result, const struct selection *selection);

bool is_short_of_cores(const struct inquiry *inquiry);
void report_lack_of_cores(struct inquiry *inquiry);

void keep_finding(struct inquiry *inquiry, struct finding finding, text_buffer *text);

/* Ends `text` with "FIX would save ...", and adds the finding if that is worth it. */
void add_finding(struct inquiry *inquiry, struct finding finding, text_buffer *text,
		 const char *fix);

/* Appends the name of a node's frame, as short as a sentence needs it. */
void add_frame_name(text_buffer *text, const struct tree *tree, frame_id frame);
void add_name(text_buffer *text, const struct tree *tree, node_id node);

/* Appends "rank 1" or "threads 1-3", with a capital if it starts the text. */
void add_crowd(text_buffer *text, const struct inquiry *inquiry, const struct tally *crowd);

/* Appends " in " and the call, or " at the barrier at solve.c:15". */
void add_whereabouts(text_buffer *text, const struct inquiry *inquiry, node_id node);

/*
 * Appends "MPI_Send, called from solve (solve.c:12)" for a node of the full tree. If that caller
 * says little, as it has no name or only wraps the call, " under " and one that says more follow.
 */
void add_call(text_buffer *text, const struct inquiry *inquiry, node_id node);
