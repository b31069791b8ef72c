/*
 * The perf events of `tarry stat`. They are opened on this process, start at the exec of its child,
 * and pass to every thread and process below that.
 */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "host/counter.h"

enum {
	TASK_NAME_SIZE = 16
};

/* Something that became known of a thread. */
struct happening {
	uint64_t raw_ns;
	enum {
		TASK_FORKED, /* parent */
		TASK_NAMED,  /* name */
		TASK_RANKED, /* rank */
		TASK_COUNTED /* term, reading, takes_turns */
	} kind;
	uint32_t pid, tid; /* both 0 for the counts that no thread accounts for */
	union {
		uint32_t parent, rank, term;
	};
	union {
		char name[TASK_NAME_SIZE];
		struct counter_reading reading;
	};
	bool takes_turns;
};

enum method {
	/* Events for each core report each thread's counts as it ends, however it ends. */
	METHOD_EXACT,
	/* Where the kernel cannot do that, or has too many cores, either there are only totals, */
	METHOD_WHOLE,
	/* or each thread gets events of its own as soon as its start is heard of. */
	METHOD_LATE,
};

struct history {
	enum method method;
	uint32_t program, missed_threads;
	VECTOR(struct happening) happenings;
	size_t term_count; /* a term with this very number only keeps the time */
	uint64_t begin_ns;
};

struct tally_events;

/* With `wants_parts`, counts by thread are worth a cost. */
struct error *events_open(struct tally_events **out, const counter_list *counters,
			  bool wants_parts);
void events_release(struct tally_events **events);

/* Call it once the program runs. This process then gets SIGCHLD when events_drain() has work. */
void events_follow(struct tally_events *events, pid_t program);
void events_drain(struct tally_events *events);

/* (pid, 0) -> when it began, for all processes so far. The caller may remove those that have gone.
 */
struct map *events_processes(struct tally_events *events);

/* Call it once the program has ended. The history lasts as long as the events. */
struct history *events_end(struct tally_events *events);
