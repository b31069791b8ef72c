/*
 * The one event model: a stream of events per location. Importers provide it and analysis reads
 * it. It speaks of dependencies, not of MPI.
 */
#pragma once

#include "format/records.h"
#include "model/result.h"

typedef uint32_t group_id;

#define ANY_PEER UINT32_MAX
#define ANY_TAG UINT32_MAX
#define NO_ROOT UINT32_MAX
#define NO_GROUP UINT32_MAX
#define NO_LAUNCHER UINT32_MAX
#define ANY_LOCATION (UINT32_MAX - 1) /* of the rank */

enum event_kind {
	EVENT_ENTER, /* node, role. Calls and regions nest, and every one is left. */
	EVENT_LEAVE,
	EVENT_SAMPLE, /* node, sample, role: enum sample_role */
	EVENT_POLLS,  /* node, polls: a run of polls that found nothing ends here */

	/* These lie inside the call they belong to. `request` is 0 in a blocking operation. */
	EVENT_SEND,	    /* message, role: enum send_mode */
	EVENT_SEND_DONE,    /* message.request */
	EVENT_RECEIVE_POST, /* message, perhaps with wildcards or, from OTF2, only the request */
	EVENT_RECEIVE,	    /* message */
	EVENT_REQUEST_DROP, /* message.request, role: enum request_end */
	EVENT_PROBE,	    /* message */
	EVENT_COLLECTIVE_BEGIN, /* collective.request */
	EVENT_COLLECTIVE_END,	/* collective, role: enum collective_kind */

	/*
	 * One-sided, also inside a call. Each window is a group of its own, and its creation,
	 * fences and release are collectives on that group.
	 */
	EVENT_WINDOW_ACCESS, /* group, message.peer and .bytes, role: enum window_access */
	EVENT_WINDOW_EPOCH,  /* group, epoch, role: enum window_epoch */

	EVENT_FILE_ACCESS, /* file; inside the call that completes it */
	EVENT_COUNT,	   /* node, count: summed as it was measured; anywhere in a stream */

	/*
	 * Teams. The master has all four, in this order, and each worker the middle two. `node` is
	 * the parallel region, and `object` names the team in its rank from its fork to its join.
	 * From the end of its body until the join a thread has no events but samples and tasks.
	 */
	EVENT_FORK,	  /* node, object */
	EVENT_TEAM_BEGIN, /* node, object: the thread starts on the body */
	/* The body has returned. With role CALL_IMPLICIT_BARRIER, `node` is the closing barrier. */
	EVENT_TEAM_END,
	EVENT_JOIN,

	/*
	 * The thread runs a task, or a part of one, or a row of brief ones. These nest with calls,
	 * and suspend the one that they lie in.
	 */
	EVENT_TASK_BEGIN, /* node, role: 1 if it is resumed and no new visit */
	EVENT_TASK_END,

	/*
	 * One location of a rank lets another go on. The awaiting call has waited until the latest
	 * signal with its `role` (enum handover_kind) and `object`, if one came while it was open.
	 * So a signal is timed before it takes effect, and may be left out if nobody waits.
	 */
	EVENT_SIGNAL, /* outside any call, it stands for an instant call of `node` */
	EVENT_AWAIT,  /* inside the call, as the wait is over */
	/* node, polls, role: enum handover_kind. Calls that only waited, summed as a run of polls
	 * is. */
	EVENT_BRIEF_WAITS,

	/* Accelerators. A queue's location enters a node for each kernel or copy. */
	EVENT_LAUNCH,	   /* the open call hands work to a device */
	EVENT_DEVICE_WAIT, /* work.queue: the open call has waited for its work that ended last */
	EVENT_WORK_BEGIN,  /* node, work.device and .launcher: just before that node is entered */
	EVENT_WORK_END,	   /* work.device: just after it is left */

	/* Instrumented functions and named regions, outside calls. */
	EVENT_REGION_TIME, /* node (ROOT_NODE: outside all), duration, role: enum lap_kind */
	/* Only if they were traced. They nest with each other, and analysis needs neither. */
	EVENT_REGION_ENTER, /* node */
	EVENT_REGION_LEAVE, /* node */
};

enum window_access {
	ACCESS_PUT, /* accumulations too */
	ACCESS_GET,
};

enum window_epoch {
	EPOCH_POST,  /* epoch.partners: the origins */
	EPOCH_START, /* epoch.partners: the targets */
	EPOCH_COMPLETE,
	EPOCH_WAIT,
	EPOCH_LOCK_SHARED, /* in these four, epoch.target is a rank in the world or ANY_PEER */
	EPOCH_LOCK_EXCLUSIVE,
	EPOCH_FLUSH,
	EPOCH_UNLOCK,
};

/* What an entered call does with the requests or messages in it. */
enum call_role {
	CALL_OTHER,
	CALL_SEND,	/* may block until the receive is posted: Send, Ssend, Sendrecv */
	CALL_WAIT_ONE,	/* Wait, Waitany */
	CALL_WAIT_MANY, /* Waitall, Waitsome */
	CALL_TEST,	/* never blocks: Test..., Iprobe */
	CALL_PROBE,	/* blocks until a message is there, even if no EVENT_PROBE says which */
	CALL_INIT,
	CALL_FINALIZE,
	/* In these a thread of a team is idle, unless it runs a task. */
	CALL_TEAM_BARRIER,
	CALL_IMPLICIT_BARRIER,
	CALL_TASKWAIT, /* the end of a task group too */
};

enum sample_role {
	SAMPLE_TAKEN,
	SAMPLE_REMAINDER, /* CPU time that no sample covers, as a thread ends; it is no sample */
	/* Measured time off the CPU since the previous sample, in `cpu_ns`. These are no samples.
	 */
	SAMPLE_BLOCKED,
	SAMPLE_RUNNABLE,
};

struct event {
	uint64_t ticks; /* never falls within a stream */
	uint8_t kind;	/* enum event_kind */
	uint8_t role;
	union {
		node_id node;
		group_id group;
	};
	union {
		struct {
			uint32_t peer, tag; /* a rank in the world, or ANY_PEER: no match */
			uint64_t bytes;
			uint64_t request; /* unique in its rank while it is open */
		} message;
		struct {
			union {
				uint32_t root; /* a rank in the world */
				/* Of COLLECTIVE_NEIGHBOURS: who sends to this rank, or NO_GROUP. */
				group_id sources;
			};
			uint64_t sent, received, request;
		} collective;
		struct {
			uint32_t target;
			group_id partners;
		} epoch;
		struct {
			uint32_t device; /* any number that its queues in the rank share */
			union {
				/* Whose latest launch it had to wait for, or NO_LAUNCHER. */
				location_id launcher;
				location_id queue;
			};
		} work;
		uint64_t object;
		uint64_t duration; /* ticks */
		struct file_access {
			uint64_t read, written; /* bytes */
		} file;
		struct {
			uint64_t cpu_ns;
		} sample;
		struct {
			metric_id metric;
			uint64_t amount;
		} count;
		struct {
			uint64_t count, inside_ticks, first_ticks;
		} polls;
	};
};

/* A communicator, a window, or some ranks that an event names. */
struct group {
	VECTOR(uint32_t) ranks; /* in the world, in the group's own order */
	uint32_t first_half;	/* of an intercommunicator, the ranks in one half; else 0 */
};

struct event_stream;

struct trace {
	/*
	 * The importer fills the tree, locations, facts and warnings before any stream is read.
	 * Analysis adds the rest.
	 */
	struct result *result;
	VECTOR(struct group) groups;
	uint64_t ticks_per_second;
	uint64_t start_ticks;	 /* the zero of location.begin and location.end */
	uint64_t event_estimate; /* for progress */

	/*
	 * True if only synchronising calls are entered, and samples tell what ran between them.
	 * False if time belongs to the innermost entered region.
	 */
	bool sampled;
	bool clock_per_host; /* else any two ranks may have clocks of their own */

	/*
	 * Any number of streams may be open. Different ones may be used by different threads. If
	 * clocks need correcting, each location is opened again and must give the same events.
	 */
	struct event_stream *(*open)(struct trace *trace, location_id location);
	/* Returns how many events it stored; 0 at the end. Damage ends a stream or leaves a gap. */
	size_t (*read)(struct event_stream *stream, struct event *events, size_t capacity);
	void (*close)(struct event_stream *stream);

	void *importer;
	void (*release_importer)(void *importer);
};

void trace_release(struct trace *trace);
