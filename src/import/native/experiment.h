/*
 * An experiment while it is read. A first pass over every stream collects the definitions, since
 * one thread's stream may hold those of another. The steps at the end of this file turn them into
 * the result's tree, locations and groups. Events are then decoded on demand.
 */
#pragma once

#include <string.h>

#include "format/experiment.h"
#include "format/reader.h"
#include "import/import.h"

#define NO_RANK UINT32_MAX

/* A record that outlives its decoding. */
struct kept_record {
	enum record_kind kind;
	uint64_t ticks, field[RECORD_FIELD_COUNT];
	const uint8_t *blob;
	size_t blob_size;
};

/* Maps the ticks of one machine to nanoseconds since the start of the run. */
struct tick_clock {
	uint64_t base_ticks;
	int64_t base_ns;
	uint64_t ns_per_tick; /* with 32 binary places */
};

static ALWAYS_INLINE uint64_t tick_clock_span(const struct tick_clock *clock, uint64_t ticks)
{
	return (unsigned __int128)ticks * clock->ns_per_tick >> 32;
}

/* Whatever damaged data says, the answer leaves room for sums. */
static ALWAYS_INLINE uint64_t tick_clock_ns(const struct tick_clock *clock, uint64_t ticks)
{
	__int128 scaled =
		(__int128)(int64_t)(ticks - clock->base_ticks) * (int64_t)clock->ns_per_tick;
	uint64_t ns = (uint64_t)clock->base_ns + (uint64_t)(scaled >> 32);

	return likely(ns <= INT64_MAX) ? ns : 0;
}

/* One step of a call path, as a thread defined it. */
struct path {
	uint32_t parent; /* an index into the same thread's paths, lower than this one's */
	uint32_t module; /* the process's number; for a named path its enum path_role */
	union {
		uint64_t address;
		uint64_t site;
		size_t name_size;
	};
	const uint8_t *name; /* NULL in a path of code */
	uint64_t samples, cpu_us;
	uint32_t details[2]; /* of a path about regions: indices of the two that it refers to */
	bool is_place;	     /* a call, sample or the like is said to have been there */
	bool used;	     /* it is a place, or the tree needs it for another reason */
	bool needed;	     /* it is used, or above one that is */
	bool is_used_itself; /* it was `used` before that spread to those above it */
};

/* The first two paths of every thread. */
enum {
	ROOT_PATH,
	LOST_PATH, /* stands for any whose definition is missing */
	FIRST_RECORDED_PATH
};

/* What an event with some path is reported as. */
struct path_target {
	node_id node;
	uint8_t call_role;   /* enum call_role */
	uint8_t sample_role; /* enum sample_role */
	uint8_t path_role;   /* enum path_role, if it is about threads or regions; else 0 */
	bool is_code;
	node_id sleep_node; /* of a wait that need not be answered: the same call as a mere sleep */
	node_id task_node;  /* of a wait for a lock: the task that it lies in */
	bool is_used;	    /* by events, and not only above those that are */
	bool is_place;	    /* as in struct path */
	bool is_dropped;    /* an instrumented function that a filter excludes */
	union {
		uint32_t left_path; /* an index */
		string_id metric_name;
		node_id timed_function; /* of code: its function, if that was timed throughout */
	};
};

/* A thread's sleeps whose length in microseconds has the same number of bits. */
struct sleep_class {
	double count, total_us;
};

enum {
	SLEEP_CLASS_COUNT = 24
};

/* What the survey leaves behind a pointer here needs a line in survey/shipping.c. */
struct thread {
	struct process *process;
	const struct data_stream *stream;

	VECTOR(struct path) paths;   /* until the tree is built */
	struct path_target *targets; /* from then on */
	size_t target_count;
	uint32_t consecutive_paths;	 /* ids up to this one need no look-up */
	struct map path_indices;	 /* (id, 0) -> index, for the others */
	VECTOR(struct kept_record) kept; /* definitions, and all else that is rare */
	uint32_t routine;	/* the path that it started in; ROOT_PATH in a main thread */
	node_id unsampled_node; /* takes the CPU time of a thread without samples */

	uint64_t first_ticks, last_ticks;
	uint64_t latest_call, latest_call_ticks; /* its path, and when it was entered */
	uint64_t records, calls, polls, spans, own_ticks;
	uint64_t call_bytes; /* of the records of its calls and spans */
	uint64_t latest_sample, latest_sample_ticks;
	struct kept_record fault;    /* the signal that it did not survive; else all zero */
	uint64_t span_count;	     /* of RECORD_SPAN_BEGIN */
	VECTOR(uint64_t) vain_spans; /* the numbers, from 1, of waits that nobody ended */
	bool in_leaf_span;
	uint32_t gaps;
	bool ended, in_call, has_unplaced_time, has_free_sample, aborted, finalized;
	enum thread_role role;
	enum thread_end how_ended;
	struct kept_record successor; /* names the program that replaced it */
	struct kept_record name;      /* the last that it gave itself */

	uint64_t runnable_us; /* that the thread itself could tell from sleep */
	struct sleep_class sleeps[SLEEP_CLASS_COUNT];
	uint64_t wake_up_ns; /* of each sleep, spent awake without a core */
	uint32_t core_count, core_set;
	uint32_t last_sleep_path; /* of a call that it never woke from, or ROOT_PATH */
	uint64_t last_sleep_ticks;

	struct thread_counts *counts; /* or NULL */

	uint64_t begin_ns, end_ns;
	bool cut_short;
	location_id location;

	/* Of a device's queue, which has a work for each of its `records`. */
	const struct device_work *first_work;
	string_id label;
};

/* A request as its start described it. */
struct request {
	uint64_t number; /* 0 in an unused entry */
	enum record_kind kind;
	uint64_t field[RECORD_FIELD_COUNT - 1];
};

static ALWAYS_INLINE void request_set(struct request *request, uint64_t number,
				      enum record_kind kind, const uint64_t *field)
{
	request->number = number;
	request->kind = kind;
	memcpy(request->field, field, sizeof request->field);
}

/* A process's view of a group. */
struct membership {
	group_id group;
	uint32_t peer_count;
	const uint32_t *peers; /* ranks in the world */
	group_id sources;      /* of its neighbourhood collectives, or NO_GROUP */
};

struct process {
	struct collector *collector;
	uint32_t number;
	struct thread *threads; /* by number */
	size_t thread_count;

	uint64_t started_ns;
	struct process *parent;
	struct process *origin; /* the first of the programs that ran under this pid */
	string_id program;
	uint32_t launcher_rank, world_rank, rank; /* or NO_RANK */
	uint32_t world;				  /* an index into the experiment's worlds */
	bool leads_rank;			  /* of an origin: its main thread is thread 0 */
	uint64_t gone_ticks;
	uint64_t request_space; /* plus a thread's number, it is unique in the rank */

	struct map modules;	/* (number, 0) -> index into the experiment's modules */
	struct map group_slots; /* (0, number) -> index into `memberships` */
	VECTOR(struct membership) memberships;

	/* Requests that one thread starts and another ends: (thread, number) -> index. */
	struct map handed_over;
	VECTOR(struct request) handed_over_requests;

	struct devices *devices; /* NULL if it used none */
};

struct experiment_file {
	char *path;
	struct data_file data;
	struct error *failure;
	bool is_stray; /* none of its collectors is used */
};

/* One `tarry run`. */
struct collector {
	struct experiment_file *source;
	const struct data_file *file;
	const struct data_stream *streams;
	size_t stream_count, chunk_count;
	bool has_damage;   /* of its own, or anywhere in the file */
	struct thread own; /* its own stream */
	VECTOR(struct thread) threads;
	VECTOR(struct process) processes; /* by number */

	string_id host;
	uint32_t launcher_rank, core_count;
	const struct kept_record *outcome;
	bool has_crash;
	struct map kernel_names; /* (0, address) -> index into `own.kept` */
	struct tick_clock clock;
};

/* One MPI_COMM_WORLD. Those after the first continue its rank numbers. */
struct world {
	uint32_t first_rank, size;
};

/* The threads that make up one location: several if the process replaced its program. */
struct thread_run {
	struct thread **threads;
	size_t count;
};

struct experiment {
	const char *directory;		      /* during the import */
	const struct import_options *options; /* likewise */
	struct trace *trace;
	struct result *result;
	struct manifest manifest;
	VECTOR(struct experiment_file) files; /* by name */
	VECTOR(struct collector) collectors;  /* by file and rank */
	VECTOR(struct process *) processes;
	VECTOR(struct thread *) threads; /* by location, once there are locations */
	VECTOR(struct world) worlds;
	VECTOR(struct thread_run) runs; /* by location */
	size_t foreign_files;		/* left out of `collectors` */
	bool loaded_mpi;
};

/* The index of the path that the thread's records call `id`. */
static ALWAYS_INLINE uint32_t thread_path_index(const struct thread *thread, uint64_t id)
{
	if (likely(id - 1 < thread->consecutive_paths))
		return id - 1 + FIRST_RECORDED_PATH;
	const uint64_t *index = id == MAP_VACANT ? NULL : map_find(&thread->path_indices, id, 0);
	return index ? *index : LOST_PATH;
}

/* For an event that happened somewhere. Only damage makes one name a path that is nowhere. */
static ALWAYS_INLINE const struct path_target *thread_place(const struct thread *thread,
							    uint64_t id)
{
	const struct path_target *target = &thread->targets[thread_path_index(thread, id)];

	return likely(target->node) ? target : &thread->targets[LOST_PATH];
}

/* Whether it ended in a sleep whose place is known. A device's queue has no targets. */
static inline bool thread_never_woke(const struct thread *thread)
{
	return thread->last_sleep_path && thread->targets[thread->last_sleep_path].node;
}

/* NULL if the process has no group of that number. */
static inline struct membership *process_membership(const struct process *process, uint64_t number)
{
	const uint64_t *slot = map_find(&process->group_slots, 0, number);
	return slot ? &process->memberships.items[*slot] : NULL;
}

/* The thread's first kept record of that kind, or NULL. */
const struct kept_record *thread_find(const struct thread *thread, enum record_kind kind);

/* The value of `name`, such as "host=", that the collector wrote of itself; 0 if it wrote none. */
string_id collector_setting(struct tree *tree, const struct collector *collector, const char *name);

void experiment_collector_release(struct collector *collector);

static inline string_id kept_text(struct tree *tree, const struct kept_record *record)
{
	const char *text = record->blob ? (const char *)record->blob : "";
	return string_pool_add_bytes(&tree->strings, text, strnlen(text, record->blob_size));
}

/* The steps of an import, in order. */
struct error *survey_experiment(struct experiment *experiment);
void survey_stream(struct thread *shared, const struct data_file *file); /* during the survey */
void leave_out_strays(struct experiment *experiment);			 /* likewise */
void survey_fault(struct thread *thread, const struct record *record);	 /* likewise */
void forget_survived_fault(struct thread *thread); /* at the end of its stream */
void set_clocks(struct experiment *experiment);
struct error *build_tree(struct experiment *experiment);
struct error *assign_ranks(struct experiment *experiment);
void list_locations(struct experiment *experiment);
struct error *define_groups(struct experiment *experiment);
void judge_experiment(struct experiment *experiment);
void find_first_failure(struct experiment *experiment); /* while judging */
void provide_streams(struct trace *trace);
