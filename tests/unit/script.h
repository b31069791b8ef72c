/*
 * A trace written by hand, location by location, and what the engine makes of it. Times are
 * microseconds, and each location goes on from where it stands. Paths are those of sketch_path().
 */
#pragma once

#include "analysis/analyze.h"

enum {
	WORLD = 0, /* the group that every script has */
	SAMPLE_PERIOD = 4000,
	ALL = UINT32_MAX,
};

struct scripted_location {
	VECTOR(struct event) events;
	uint64_t now;
	uint64_t until_sample;
	uint64_t clock_offset; /* with `clock_drift`, how wrong its clock is */
	double clock_drift;
};

struct script {
	struct result result;
	struct trace trace;
	struct analysis_options options;
	struct scripted_location *locations;
	uint64_t random_state;
};

/* Location `rank * threads + thread`. Set `trace.sampled` first for samples in place of regions. */
struct script *script_new(uint32_t ranks, uint32_t threads);
void script_free(struct script **script);

#define SCRIPT(ranks) scoped(script_free) struct script *s = script_new(ranks, 1)

uint64_t script_random(struct script *script, uint64_t below);

group_id script_group_of(struct script *script, const uint32_t *ranks, size_t count);
#define script_group(script, ...)                            \
	script_group_of(script, (uint32_t[]){ __VA_ARGS__ }, \
			COUNT_OF(((uint32_t[]){ __VA_ARGS__ })))

void script_work(struct script *script, location_id who, const char *path, uint64_t until);
/* Lets time pass that no sample or region covers. */
void script_idle(struct script *script, location_id who, uint64_t until);
/* Adds an event as it is, at the location's present time. */
void script_event(struct script *script, location_id who, struct event event);
void script_polls(struct script *script, location_id who, const char *path, uint64_t inside,
		  uint64_t until);

/* Completions happen as the call is left, and everything else as it is entered. */
void script_call_with(struct script *script, location_id who, const char *path, uint64_t until,
		      const struct event *events, size_t count);
#define script_call(script, who, path, until, ...)                                  \
	script_call_with(script, who, path, until, (struct event[]){ __VA_ARGS__ }, \
			 COUNT_OF(((struct event[]){ __VA_ARGS__ })))

#define MESSAGE(kind_, peer, tag, request)                            \
	{                                                             \
		.kind = (kind_), .message = { peer, tag, 8, request } \
	}
#define SEND(to, tag) MESSAGE(EVENT_SEND, to, tag, 0)
#define START_SEND(to, tag, request) MESSAGE(EVENT_SEND, to, tag, request)
#define SENT(request) MESSAGE(EVENT_SEND_DONE, 0, 0, request)
#define RECEIVE(from, tag) MESSAGE(EVENT_RECEIVE, from, tag, 0)
#define POST(from, tag, request) MESSAGE(EVENT_RECEIVE_POST, from, tag, request)
#define RECEIVED(from, tag, request) MESSAGE(EVENT_RECEIVE, from, tag, request)
#define PROBE(from, tag) MESSAGE(EVENT_PROBE, from, tag, 0)
#define BEGIN(request_)                                                          \
	{                                                                        \
		.kind = EVENT_COLLECTIVE_BEGIN, .collective.request = (request_) \
	}
#define END(kind_, group_, root, sent, received, request)                                         \
	{                                                                                         \
		.kind = EVENT_COLLECTIVE_END, .role = (kind_), .group = (group_), .collective = { \
			{ root },                                                                 \
			sent,                                                                     \
			received,                                                                 \
			request                                                                   \
		}                                                                                 \
	}
#define COLLECTIVE(kind, group, root, sent, received) \
	BEGIN(0), END(kind, group, root, sent, received, 0)
#define BARRIER(group) COLLECTIVE(COLLECTIVE_BARRIER, group, NO_ROOT, 0, 0)
#define ALLREDUCE(group) COLLECTIVE(COLLECTIVE_ALL_TO_ALL, group, NO_ROOT, 8, 8)

#define SIGNAL(what, object_)                                                      \
	{                                                                          \
		.kind = EVENT_SIGNAL, .role = HANDOVER_##what, .object = (object_) \
	}
#define AWAIT(what, object_)                                                      \
	{                                                                         \
		.kind = EVENT_AWAIT, .role = HANDOVER_##what, .object = (object_) \
	}
#define LAUNCH                       \
	{                            \
		.kind = EVENT_LAUNCH \
	}
#define DEVICE_WAIT(queue_)                                       \
	{                                                         \
		.kind = EVENT_DEVICE_WAIT, .work.queue = (queue_) \
	}

/* Adds an event that names a node. */
void script_mark(struct script *script, location_id who, const char *path, struct event event);

/* A parallel region at `path`. A thread ends its part in the region's closing barrier. */
void script_fork(struct script *script, location_id master, const char *path, uint64_t team);
void script_begin(struct script *script, location_id who, const char *path, uint64_t team);
void script_end(struct script *script, location_id who, const char *path);
void script_join(struct script *script, location_id master, uint64_t at);

/* Enters a call, for what script_call() cannot put inside; and leaves it. */
void script_enter(struct script *script, location_id who, const char *path);
void script_leave(struct script *script, location_id who, uint64_t at);

/* A task that does nothing but the work at `path`. */
void script_task(struct script *script, location_id who, const char *path, uint64_t until);

/* Work in a queue of device 0. */
void script_kernel(struct script *script, location_id queue, const char *path, location_id launcher,
		   uint64_t until);

/* Everyone leaves one microsecond after the last has come. */
void script_barrier(struct script *script);

/* Works in one of a few functions, chosen at random. */
void script_work_anywhere(struct script *script, location_id who, uint64_t microseconds);

/* Overwrites some events with others of their locations. */
void script_damage(struct script *script, int count);

/* Fails the test if the analysis does, or if its result is inconsistent. */
void script_analyze(struct script *script);

/* Analyses two equal scripts, on one thread and on `jobs`, and fails unless the results are equal.
 */
void script_assert_same_on_threads(struct script *one, struct script *many, unsigned jobs);

/* A metric's sum, in microseconds if it is a time, over a subtree and one location or ALL. */
double script_value(struct script *script, metric_id metric, location_id who, const char *path);
/* The waiting that is blamed on a subtree, in microseconds. */
double script_blame(struct script *script, location_id who, const char *path);
double script_waiting(struct script *script);
/* Fails unless all waiting and idling has its cost, its blame and its partner. */
void script_assert_balance(struct script *script);
bool script_warns(const struct script *script, const char *words);

#define assert_value(script, metric, who, path, expected) \
	assert_near(script_value(script, METRIC_##metric, who, path), expected, 1e-6)
#define assert_near(value, expected, tolerance)                                      \
	({                                                                           \
		double value_ = (value), expected_ = (expected);                     \
		if (!(__builtin_fabs(value_ - expected_) <= (tolerance)))            \
			fail_msg("%s is %.9g, not %.9g", #value, value_, expected_); \
	})
