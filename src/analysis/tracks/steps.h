/*
 * The calls of one location that depend on other locations, or that others depend on. What a
 * request turned out to be is written back into the step that started it, so the replay knows the
 * sender of a wildcard receive from the moment it is posted.
 */
#pragma once

#include "analysis/storage/open_set.h"
#include "analysis/study.h"

enum step_kind {
	STEP_NOTHING,
	STEP_CALL,  /* the steps up to the next call lie in this one */
	STEP_POLLS, /* the same call failed some times before */
	STEP_SEND,
	STEP_POST,
	STEP_PROBE,
	STEP_COLLECTIVE,
	STEP_DONE,   /* of the steps with the same requests; role: how many */
	STEP_WINDOW, /* role: enum window_epoch, or WINDOW_TRANSFER */
	STEP_HOLD,   /* role: enum wait_kind; the only step in a call with role CALL_HELD */
};

enum {
	WINDOW_TRANSFER = UINT8_MAX,
	CALL_HELD = UINT8_MAX, /* no call of the program, but just as long as a wait in one */
	REQUESTS_PER_STEP = 6,
};

/* The role of a send or post. Epochs of one-sided communication open and close by messages. */
enum message_role {
	MESSAGE_DATA,
	MESSAGE_EXPOSE,	 /* from a target that posts to an origin that starts */
	MESSAGE_RELEASE, /* from an origin that completes to a target that waits */
};

enum step_flag {
	STEP_BLOCKS = 1,   /* it is done in the call that starts it */
	STEP_SENDS = 2,	   /* a payload */
	STEP_RECEIVES = 4, /* a payload; of a post, that it completed */
	STEP_SYNCHRONOUS = 8,
	STEP_AWAITS_RECEIVE =
		16,	   /* a probe, if the next call is a receive that names its message */
	STEP_GOES_ON = 32, /* the next hold is more of the same wait */
};

struct call {
	uint64_t enter, leave;
	uint64_t position; /* of the timeline, as the call is entered */
};

enum polls_role {
	POLLS_OWN,
	POLLS_BESIDE /* at the step's node, in the same loop */
};

struct polls {
	uint64_t begin, inside_ticks, position;
};

struct window_target {
	group_id window;
	uint32_t target;
};

/*
 * A wait for a location of the same rank. It is put down to what the cause did in a span that ends
 * with the wait, less what the waiter did in a span that ends as the wait begins.
 */
struct hold {
	uint64_t cause_position;
	uint64_t cause_span, own_span;
};

struct step {
	uint8_t kind, role, flags;
	uint8_t sharers; /* of a hold at a barrier: how many waited there. Else 0. */
	union {
		node_id node;	   /* of a call */
		uint32_t request;  /* numbered per rank; 0 unless a STEP_DONE will name it */
		location_id cause; /* of a hold */
	};
	union {
		struct call call;
		struct polls polls;
		struct {
			group_id group;
			uint32_t peer, tag;
			uint64_t ticks; /* when it was sent or received */
		} message;
		struct {
			group_id group;
			uint32_t root; /* or the sources, as in struct event */
			uint64_t begin, end;
		} collective;
		struct window_target window;
		struct hold hold;
		uint32_t requests[REQUESTS_PER_STEP];
	};
};

/* The group of MPI_Init and MPI_Finalize, which no trace needs to define. */
#define WORLD_GROUP (NO_GROUP - 1)

struct open_request;

/* What the threads of one rank share while their steps are written. */
struct step_writer {
	const struct trace *trace;
	struct open_set open;
	VECTOR(struct open_request) requests;
	uint32_t latest_request;
	struct map partners; /* (window, EPOCH_POST or EPOCH_START) -> group */
};

/* Writes the steps for an event of the call whose STEP_CALL was written last, and counts it. */
void steps_write(struct step_writer *writer, struct track *track, struct usage *call,
		 const struct event *event);
void step_writer_release(struct step_writer *writer);

/* As a macro it builds the step in place; a copy would stall the processor. */
#define steps_append(track, ...) (*(struct step *)spool_append(&(track)->steps) = (__VA_ARGS__))
