/*
 * What the accelerators of one process did. Their log tells of it late and in any order, so it is
 * read whole, tied to the host's calls, and then served as one location per queue.
 */
#pragma once

#include "import/native/events/event_stream.h"
#include "model/device_model.h"

/* Work that starts within this time of its launch has not been queued. */
enum {
	LAUNCH_LATENCY_NS = 10000
};

/* The host's call in which something was asked of a device. */
struct host_call {
	uint64_t ticket, enter_ns, leave_ns;
	const struct thread *thread;
	node_id node;
};

struct device_wait {
	struct host_call call;
	uint64_t scope, subject; /* as recorded */
};

struct device_mark {
	uint64_t mark, ticket, queue;
	bool joins_others;
};

struct device_work {
	uint64_t start_ns, end_ns, ticket, queue, bytes;
	const struct host_call *launch;	  /* or NULL */
	bool awaited_launch;		  /* and no other work, as far as times tell */
	uint64_t summed_count, summed_ns; /* if it stands for many, whose times are not known */
	node_id node;
	uint8_t role; /* enum path_role */
};

struct devices {
	VECTOR(struct host_call) launches; /* by ticket */
	VECTOR(struct device_wait) waits;  /* by ticket */
	VECTOR(struct device_mark) marks;  /* by mark, then ticket */
	VECTOR(struct device_work) works;  /* by queue, then start */
	VECTOR(struct thread) queues;	   /* in the same order */
	struct map queue_indices;	   /* (0, queue) -> index */
	struct map awaited;		   /* (0, index of a wait) -> index of a work */
	uint64_t dropped, unfinished, summed;
};

/* Replaces each device log among the experiment's threads by its queues. It needs the tree. */
struct error *gather_devices(struct experiment *experiment);
void devices_free(struct devices *devices);

/* Reads the process's streams. The works are left in the order of the log. */
void devices_read(struct devices *devices, struct tree *tree, const struct process *process);

/* Fills `awaited`, and each work's `awaited_launch`. */
void devices_find_dependencies(struct devices *devices);

/* Takes a host thread's records from RECORD_DEVICE_LAUNCH to RECORD_DEVICE_LOSS. */
void translate_device_call(struct event_stream *stream, enum record_kind kind,
			   const uint64_t *field);

/* For the stream of a queue. Returns false if it has no more work. */
bool emit_device_work(struct event_stream *stream);

/* Whether a function only passes `call` on, as part of a runtime that is linked in. */
bool is_inside_device_call(const char *function, const char *call);

static inline enum device_model model_of_call(enum path_role role)
{
	return role == PATH_CUDA_CALL ? MODEL_CUDA : MODEL_OPENCL + (role - PATH_OPENCL_CALL);
}

/* For things that start with a struct host_call, and for tickets. */
static inline int compare_tickets(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

#define find_by_ticket(vector, ticket)                                                             \
	((__typeof__((vector)->items))((vector)->count                                             \
					       ? bsearch(&(uint64_t){ ticket }, (vector)->items,   \
							 (vector)->count, sizeof *(vector)->items, \
							 compare_tickets)                          \
					       : NULL))

static inline const struct thread *devices_queue(const struct devices *devices, uint64_t queue)
{
	const uint64_t *index = map_find(&devices->queue_indices, 0, queue);
	return index ? &devices->queues.items[*index] : NULL;
}

/* Thread 0 is the main thread, whatever damaged data says. */
static inline bool is_device_log(const struct thread *thread)
{
	return thread->role == THREAD_DEVICE_LOG && thread->stream->thread;
}
