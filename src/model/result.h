/*
 * What analysis found: metric x call path x location, sparse, and a few tables beside it. Every
 * view is a function of this. Strings are in `tree.strings`; times are seconds.
 */
#pragma once

#include "base/error.h"
#include "model/metrics.h"
#include "model/tree.h"

typedef uint32_t metric_id; /* below BUILTIN_METRIC_COUNT, an enum builtin_metric */
typedef uint32_t location_id;

struct metric {
	string_id id, words, meaning;
	metric_id included_in; /* or METRIC_NONE */
	uint32_t unit;	       /* enum metric_unit */
	string_id own_name;    /* what an imported profile calls a built-in metric, or 0 */
};

/* The id that users see. */
static inline string_id metric_name(const struct metric *metric)
{
	return metric->own_name ? metric->own_name : metric->id;
}

enum location_kind {
	LOCATION_THREAD,
	LOCATION_CHILD_PROCESS,
	LOCATION_DEVICE_STREAM
};

/* One thread. They are sorted by rank, then thread. */
struct location {
	uint32_t rank, thread;
	uint32_t kind;	 /* enum location_kind */
	string_id label; /* its name; first its program or device, if not the rank's own */
	string_id host;
	uint32_t cut_short;	       /* its record stops before it ended */
	double begin, end;	       /* since the start of the run */
	uint32_t core_count, core_set; /* that it may run on (0: unknown), and a hash of which */
	uint32_t host_core_count;
	uint32_t call_kib; /* that its recorded calls, waits and tasks took; 0 if not known */
};

/* Callees are left out of the value. */
struct cell {
	metric_id metric;
	location_id location;
	node_id node;
	uint32_t reserved;
	double value;
};

/* Who waited for whom: all waits of one kind, in one call path, for one partner. */
struct wait_link {
	metric_id metric;
	location_id waiter, awaited;
	node_id node;
	uint64_t count;
	double seconds;
};

/*
 * Which code is behind the waits of one kind in one call path, summed over the waiters and
 * followed back through any chain of waits. ROOT_NODE as `cause_node` is unexplained.
 */
struct blame {
	metric_id metric;
	node_id waiting_node;
	location_id cause;
	node_id cause_node;
	double seconds;
};

/* Point-to-point traffic from one rank to another. */
struct traffic {
	uint32_t sender, receiver;
	uint64_t messages, bytes;
};

/*
 * The longest single wait of its kind in its call path. In a collective operation `seconds` is
 * summed over the members, and `waiter` is the one that waited longest.
 */
struct wait_instance {
	metric_id metric;
	location_id waiter, awaited;
	node_id node;
	double begin, seconds;
};

/* The single waits of one kind. The quartiles are right to about 5 %. */
struct wait_statistics {
	metric_id metric;
	uint32_t reserved;
	uint64_t count;
	double sum, least, lower_quartile, median, upper_quartile, most;
};

/* Messages sent in one call path whose size in bytes has `size_bits` significant bits. */
struct message_sizes {
	node_id node;
	uint32_t size_bits;
	uint64_t messages, bytes;
};

enum {
	GRID_DIMENSION_LIMIT = 6
};

/* A rank's place in a Cartesian topology. Unused dimensions have extent 0. */
struct grid_point {
	uint32_t grid; /* topologies are numbered from 0 */
	uint32_t rank;
	uint32_t extents[GRID_DIMENSION_LIMIT], coordinates[GRID_DIMENSION_LIMIT];
};

/* A line of source, kept with some context around each line that a frame names. */
struct source_line {
	string_id file; /* as in struct frame */
	uint32_t line;
	string_id text;
};

/* One instruction of hot code. Those of one function are adjacent and in address order. */
struct instruction {
	uint64_t offset;   /* in the binary */
	frame_id function; /* the real one, not one that was inlined */
	frame_id loop;	   /* the innermost, or 0 */
	frame_id line;	   /* or 0 */
	string_id text;
	double cpu_seconds; /* over all threads and call paths */
};

/* What a span of the timeline tells. Stored in results, so new values go last. */
enum layer {
	LAYER_CODE,	/* `node` ran, or slept if `metric` is METRIC_BLOCKED_TIME */
	LAYER_WAITS,	/* `node` waited for `partner`; `metric` is the kind of wait */
	LAYER_MESSAGES, /* `partner` sent at `begin` what `node` had received at `end` */
	LAYER_CRITICAL_PATH,
	LAYER_COUNT
};

/* A part of one location's time. Spans are sorted by location, layer and end. */
struct span {
	location_id location;
	node_id node;
	location_id partner;
	metric_id metric;
	double begin, end;
	float share; /* of the span that was waiting, or on the path */
	uint16_t layer;
	uint16_t merged; /* it stands for several short ones, and names one of them */
};

/* What an imported profile says of a frame, in its own words, like "compiler" and "function". */
struct region {
	frame_id frame;
	string_id mangled_name, paradigm, role;
	uint32_t last_line;
};

/* A thread was asked to count a metric. Its cells are scaled up from the `share` of its time. */
struct coverage {
	metric_id metric;
	location_id location;
	double share; /* 0 if it was not counted */
	double seconds;
	double readings; /* in which its cells were charged; 0 if that is not known */
};

/* A derived metric of the user's. It has no cells: see model/derived.h. */
struct stored_formula {
	string_id id, text, meaning;
};

/* What all processes below one `tarry stat` had used at some time. */
struct resource_use {
	uint32_t rank;
	uint32_t resource; /* enum resource */
	double seconds, amount;
};

enum last_place_kind {
	LAST_PLACE_EXACT, /* at a fatal signal, or in a call that never returned */
	LAST_PLACE_SEEN,  /* at its last sample or call */
	LAST_PLACE_ENDED, /* nowhere: it had ended in order */
};

/* Where a thread was as the run broke off. If a rank failed, the first row is about that. */
struct last_place {
	location_id location;
	node_id node;
	uint32_t kind;	       /* enum last_place_kind */
	uint32_t signal, code; /* that it met there, or 0; its si_code, or 0 if it was sent */
	string_id hang;	       /* in the first row: what --hang-after found, if that is the cause */
	uint64_t detail; /* the address at fault, or the pid of another process that sent it */
};

/* The run as a whole, and how far its figures can be trusted. */
struct run_facts {
	string_id command, job, source; /* source: "tarry", or the tool that made the input */
	uint32_t rank_count;
	uint64_t start_unix_ns;
	double wall_seconds;
	double overhead_seconds; /* estimated, summed over threads */
	uint64_t samples, broken_samples, guessed_samples, lost_samples;
	uint64_t calls;
	uint32_t incomplete; /* the job was killed or still runs, or data is missing */
	uint32_t exit_status, fatal_signal, failed_rank; /* of the first rank to fail */
	uint64_t missing_binaries;  /* not found or rebuilt, so that their code has no names */
	double ideal_seconds;	    /* the run's length if messages took no time; 0 if not known */
	uint32_t is_profile;	    /* made from another tool's sums, with no events to analyse */
	uint32_t tasks_count_twice; /* as in Scalasca: under TASKS, and below the call that ran them
				     */
};

/* Each table here has a row in model/tables.c, which stores, checks and releases it. */
struct result {
	struct tree tree;
	struct run_facts facts;
	VECTOR(struct metric) metrics;
	VECTOR(struct location) locations;
	VECTOR(struct cell) cells; /* once sealed: by metric, location, node; unique; not 0 */
	VECTOR(struct wait_link) wait_links;
	VECTOR(struct blame) blames;
	VECTOR(struct traffic) traffic;
	VECTOR(struct wait_instance) worst_waits;
	VECTOR(struct wait_statistics) wait_statistics;
	VECTOR(struct message_sizes) message_sizes;
	VECTOR(struct grid_point) grid_points;
	VECTOR(struct source_line) source_lines;
	VECTOR(struct instruction) instructions;
	VECTOR(struct span) spans; /* of bounded number, however long the run */
	VECTOR(struct region) regions;
	VECTOR(struct coverage) coverage;
	VECTOR(struct stored_formula) formulas;
	VECTOR(struct resource_use) resources; /* by rank, then time */
	VECTOR(struct last_place) last_places;
	VECTOR(string_id) warnings; /* sentences, one per cause */
};

/* An empty result that knows the built-in metrics. */
void result_init(struct result *result);
void result_release(struct result *result);
void result_add_builtin_metrics(struct result *result);

/* Adds to a cell. Each call costs a row until result_seal(), so sum first. */
void result_add(struct result *result, metric_id metric, location_id location, node_id node,
		double value);

/* Sorts the cells and merges equal ones. Views need this done. */
void result_seal(struct result *result);

struct cell_span {
	const struct cell *items;
	size_t count;
};

/* One metric's cells in a sealed result, for vector_each(). */
struct cell_span result_cells(const struct result *result, metric_id metric);

/* Drops the cells before the location and node of `key`, and gives the value there. */
double cells_advance_to(struct cell_span *cells, const struct cell *key);

/* Adds a warning, unless the result has that very sentence. */
PRINTF_LIKE(2, 3) void result_warn(struct result *result, const char *format, ...);
