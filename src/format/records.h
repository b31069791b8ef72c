/*
 * What a recorded stream can say. docs/format.md gives the bytes.
 *
 * A stream is one thread's records in time order. ENTER, LEAVE and SAMPLE have an encoding of
 * their own. Any other record has up to six numbers, of which only those that differ from a
 * prediction are stored, and optionally some bytes.
 */
#pragma once

#include "base/macros.h"

enum {
	RECORD_FIELD_COUNT = 6,
	RECORD_BLOB_LIMIT = 16 * 1024
};

/*
 * The comments list the fields in order. In a kind marked "timed", field 0 moves the stream's
 * clock forward. Any other record happens at the time of the one before it.
 *
 * Numbers are stored, so they never change. Kinds below 32 have the shortest head.
 */
enum record_kind {
	/* Definitions. Path ids are per stream and start at 1; parent 0 is the thread's root. */
	RECORD_PATH = 0,       /* id, parent, module (0: none), address in the module's ELF file */
	RECORD_NAMED_PATH = 1, /* id, parent, enum path_role; bytes: the name */

	/*
	 * Timed: a run of polls that found nothing, written as it ends. Ticks, path, count, ticks
	 * inside the calls, ticks since the first began.
	 */
	RECORD_POLLS = 2,

	/*
	 * Messages, between the ENTER and LEAVE of their call. `group` is a process's own number
	 * for a RECORD_GROUP. `peer` is a rank in it (in the remote half, if it has two), plus 1;
	 * `tag` is the tag plus 1; in both 0 is the wildcard.
	 *
	 * Each record that starts a request takes the stream's next request number, from 1. One
	 * that ends a request names it by `age`, which is the stream's latest number less the
	 * request's, with `owner` 0. For a request that another thread started, `owner` is that
	 * thread's number plus 1, and `age` is the request's number there.
	 */
	RECORD_SEND = 3,	  /* group, peer, tag, bytes, enum send_mode */
	RECORD_RECEIVE = 4,	  /* group, peer, tag, bytes, wildcards it was posted with */
	RECORD_SEND_START = 5,	  /* group, peer, tag, bytes, enum send_mode; starts a request */
	RECORD_RECEIVE_START = 6, /* group, peer, tag; starts a request */
	RECORD_REQUEST_DONE = 7,  /* age, owner, enum request_end */
	RECORD_RECEIVE_DONE = 8,  /* age, owner, peer, tag, bytes */
	RECORD_PROBE = 9,	  /* group, peer, tag, bytes: a message was seen and left there */

	/*
	 * group, enum collective_kind, root plus 1 (0: none), bytes sent, bytes received. In a
	 * group of two halves the root is a rank in the remote one; the root itself gives that
	 * half's size.
	 */
	RECORD_COLLECTIVE = 10,
	RECORD_COLLECTIVE_START = 11, /* the same; starts a request */

	/* One-sided communication. A window is a group of its own. */
	RECORD_TRANSFER = 12,	 /* window, peer, bytes put, bytes got */
	RECORD_WINDOW_STEP = 13, /* window, enum window_step, its partners */

	RECORD_FILE_ACCESS = 14, /* bytes read, bytes written, in the call that completes it */

	/*
	 * Threads, all timed. A span is a wait or a task. Spans nest with each other and with
	 * teams, and calls lie inside them. Brief ones come summed, as RECORD_POLLS.
	 */
	/* ticks, path, what it awaits or the task's parent (0: neither), enum span_kind */
	RECORD_SPAN_BEGIN = 15,
	RECORD_SPAN_END = 16, /* ticks, whether it waited in vain, the wait that goes on (or 0) */
	RECORD_SIGNAL = 17,   /* ticks, path (or 0), object, enum handover_kind */
	/* A team's master has FORK, TEAM_BEGIN, TEAM_END and JOIN, and a worker the middle two. */
	RECORD_TEAM_BEGIN = 18, /* ticks, the region's path, team (0: an unrecorded one) */
	RECORD_FORK = 47,	/* the same */
	RECORD_TEAM_END = 48,	/* ticks, the closing barrier's path, the wait that begins */
	RECORD_JOIN = 49,	/* ticks */

	/*
	 * Accelerators. Inside their calls, host threads say what they ask of a device; a
	 * THREAD_DEVICE_LOG of the process says later, and in any order, what the devices did.
	 *
	 * A `ticket` ties the two together. It rises from call to call of a model. A field marked
	 * "step" holds the zigzag difference from the same field of the kind's previous record in
	 * the block, or from 0. A `queue` is made by device_queue().
	 */
	RECORD_DEVICE_LAUNCH = 20, /* ticket (step) */
	/* first tick (step), ticks taken, path that names it, ticket (step), queue, bytes */
	RECORD_DEVICE_WORK = 21,
	RECORD_DEVICE_WAIT = 22, /* ticket, enum device_scope, queue or mark */
	/* ticket, a mark for the queue's work so far, queue, 1 if it joins others of its device */
	RECORD_DEVICE_MARK = 23,
	RECORD_DEVICE_ALLOCATION = 24, /* bytes */
	RECORD_DEVICE_LOSS = 25,       /* operations dropped, operations that had not finished */
	/* Instead of works, past the trace budget: count, ticks taken, path, 0, queue, bytes. */
	RECORD_DEVICE_SUM = 26,

	RECORD_METHOD = 29, /* id, first line; bytes: its name, for Java or Python */

	/* path, term, count, ns enabled, ns of those without a counter; all since the previous */
	RECORD_COUNTS = 28,
	/*
	 * Instrumented functions and named regions. In a trace, an ENTER of one's path enters it,
	 * and an ENTER of a PATH_REGION_EXIT leaves it; neither has a LEAVE.
	 */
	RECORD_REGION_TIME = 19, /* timed: ticks, path (0: outside all), enum lap_kind, its ticks */
	/* From the collector: process, thread, path, enum sum_type, the sum so far. */
	RECORD_SUM = 27,
	RECORD_THROTTLED = 50, /* path, its visits so far: later ones are only counted */
	/* A piece of a filter: offset, whole size, a path in its binary (0: any); bytes: rules */
	RECORD_FILTER = 51,

	/* Timed: ticks, path, microseconds blocked, microseconds runnable but without a core. */
	RECORD_OFF_CPU = 30,
	RECORD_COUNT = 31, /* path, enum counted, amount */

	/* Process-wide definitions, in the stream of whichever thread met them first. */
	/* id, build id's length, file size, mtime in ns; bytes: build id, path */
	RECORD_MODULE = 32,
	/* pid, parent's pid, enum process_origin, launcher's rank plus 1; bytes: program's name */
	RECORD_PROCESS = 33,
	/* rank in the world, its size, hash of the world's identity; bytes: library */
	RECORD_RANK = 34,
	/*
	 * number, id that all members agree on, size, size of the remote half (0: none), index of
	 * the first member listed here. Bytes: world ranks, local half first, as (first, count,
	 * zigzag stride) in ULEB128. A long list takes several records. A process of another world
	 * is listed as GROUP_STRANGER.
	 */
	RECORD_GROUP = 35,

	/* Timed: ticks, kernel thread id, enum thread_role, object that starts it; bytes: label */
	RECORD_THREAD_BEGIN = 36,
	/*
	 * Timed: ticks, CPU microseconds in no sample, enum thread_end, start routine's path;
	 * bytes: the program that replaces it
	 */
	RECORD_THREAD_END = 37,
	RECORD_THREAD_NAME = 55, /* enum name_extent; bytes: the name */
	RECORD_OWN_TIME = 38,	 /* timed: ticks, how many of them tarry itself took */
	RECORD_NOTE = 39,	 /* bytes: a sentence for the user about what was not measured */

	/* Only in the stream of process 0, the collector. */
	/* rate, enum sampler_kind, launcher's rank plus 1 (0: none); bytes: NAME=VALUE\0... */
	RECORD_COLLECTOR = 40,
	RECORD_CLOCK = 41,   /* timed: ticks, CLOCK_MONOTONIC_RAW ns, CLOCK_REALTIME ns */
	RECORD_OUTCOME = 42, /* timed: ticks, exit status, the signal that killed the program */

	/* Timed, first in each block: ticks, latest request, paths of the open call and wait */
	RECORD_RESUME = 43,

	/* Timed, from the collector: ticks, a process that it found to have ended. */
	RECORD_PROCESS_GONE = 44,

	/* group, dimensions; bytes: (extent, periodic) in ULEB128, the fastest dimension last */
	RECORD_GRID = 45,
	/*
	 * Whom this process receives from in a group's COLLECTIVE_NEIGHBOURS: group, number of a
	 * group that lists them. It precedes the first of those, and is absent if there is nobody.
	 */
	RECORD_NEIGHBOURS = 46,

	/*
	 * From the collector. A term of a counter: its number, its factor as the bits of a double,
	 * whether it joins the one before; bytes, in a counter's first term only: the name.
	 */
	RECORD_COUNTER = 52,
	RECORD_FORMULA = 53,  /* from the collector; bytes: id\0formula\0meaning */
	RECORD_RESOURCE = 54, /* from the collector: enum resource, ns since the start, amount */

	/*
	 * From the collector: process, thread, microseconds that the thread has waited for a core
	 * so far, how many cores it may use, a hash of which.
	 */
	RECORD_SCHEDULING = 61,
	/* From the collector: process, thread, path of the call that it sleeps in, since when */
	RECORD_ASLEEP = 60,
	/*
	 * Timed: a signal that may end the program. Ticks, path, signal, its si_code (0 if it was
	 * sent), the address at fault or else the sender (0: itself), 1 if it has no handler.
	 */
	RECORD_FAULT = 57,
	/* From the collector: 1 if the job cannot end well after it; bytes: the verdict */
	RECORD_HANG = 58,
	RECORD_KERNEL_NAME = 59, /* from the collector: address; bytes: the function there */
	/* The trace budget is spent: from here on, calls come summed as RECORD_POLLS and _COUNT. */
	RECORD_TRACE_ENDS = 62,
	RECORD_EXEC_FAILED = 63, /* the THREAD_END before it was no end */

	/* Higher numbers are for later releases. Those kinds are not timed, so they can be skipped.
	 */
	RECORD_KIND_COUNT = 64,

	/* Decoded only: these have no number in a stream. */
	RECORD_ENTER = RECORD_KIND_COUNT, /* path */
	RECORD_LEAVE,
	RECORD_SAMPLE,	/* path, CPU microseconds since the thread's previous sample */
	RECORD_UNKNOWN, /* any kind of a later release */
};

#define RECORD_BIT(kind) (UINT64_C(1) << (kind))
#define RECORD_THREAD_KINDS                                                    \
	((RECORD_BIT(RECORD_TEAM_BEGIN + 1) - RECORD_BIT(RECORD_SPAN_BEGIN)) | \
	 (RECORD_BIT(RECORD_JOIN + 1) - RECORD_BIT(RECORD_FORK)))
#define RECORD_TIMED_KINDS                                                                         \
	(RECORD_BIT(RECORD_POLLS) | RECORD_BIT(RECORD_OFF_CPU) | RECORD_BIT(RECORD_THREAD_BEGIN) | \
	 RECORD_BIT(RECORD_THREAD_END) | RECORD_BIT(RECORD_OWN_TIME) | RECORD_BIT(RECORD_CLOCK) |  \
	 RECORD_BIT(RECORD_OUTCOME) | RECORD_BIT(RECORD_FAULT) | RECORD_BIT(RECORD_RESUME) |       \
	 RECORD_BIT(RECORD_PROCESS_GONE) | RECORD_BIT(RECORD_REGION_TIME) | RECORD_THREAD_KINDS)

static ALWAYS_INLINE bool starts_request(enum record_kind kind)
{
	return kind == RECORD_SEND_START || kind == RECORD_RECEIVE_START ||
	       kind == RECORD_COLLECTIVE_START;
}

static ALWAYS_INLINE bool is_thread_record(enum record_kind kind)
{
	return kind < RECORD_KIND_COUNT && RECORD_THREAD_KINDS & RECORD_BIT(kind);
}

/* What is signalled and awaited. An `object` of 0 stands for the thread's team. */
enum handover_kind {
	HANDOVER_MUTEX = 0, /* read-write and spin locks too */
	HANDOVER_CRITICAL = 1,
	HANDOVER_OPENMP_LOCK = 2,
	HANDOVER_ORDERED = 3,
	HANDOVER_CONDITION = 4,
	HANDOVER_SEMAPHORE = 5,
	HANDOVER_BARRIER = 6, /* of no team: each thread signals as it comes, and then awaits */
	HANDOVER_THREAD_START = 7, /* awaited, outside any call, as a thread's first event */
	HANDOVER_THREAD_END = 8,   /* signalled as its last */
	/*
	 * A task is made. A thread that was idle and begins a task has awaited the latest such
	 * signal in its team, or the latest end of a task, on which the new one may have depended.
	 */
	HANDOVER_TASK_READY = 9,
	/*
	 * A task ends; `object` names its parent or group. A CALL_TASKWAIT that awaits nothing has
	 * waited for the latest EVENT_TASK_END in its team.
	 */
	HANDOVER_TASK_DONE = 10,
	HANDOVER_COUNT
};

enum span_kind {
	SPAN_TASK = 0,
	SPAN_WAIT = 1,
	SPAN_RESUMED_TASK = 2, /* a later part of an untied task */
};

enum path_role {
	PATH_MPI_CALL = 0,
	PATH_BROKEN_STACK = 1,	/* for the frames that a walk did not reach; names the reason */
	PATH_GUESSED_STACK = 2, /* a root below which some frame was guessed */
	PATH_OWN_WORK = 3,	/* tarry's */
	PATH_UNSEEN = 4, /* where no sample can be taken: a SAMPLE here only carries CPU time */
	PATH_SYSTEM = 8, /* in Linux itself; a RECORD_KERNEL_NAME names the address in field 3 */
	PATH_CUDA_CALL = 16,
	/* Without a parent, since each stands below the call that launched it. */
	PATH_KERNEL = 17, /* named by its symbol */
	PATH_COPY_TO_DEVICE = 18,
	PATH_COPY_FROM_DEVICE = 19,
	PATH_COPY_OTHER = 20,
	PATH_FILL = 21,
	/*
	 * The parent of these two is no caller, but the construct's own code. The name is empty, or
	 * Clang's ";FILE;FUNCTION;LINE;COLUMN;;", or for a league of teams LEAGUE_PLACE.
	 */
	PATH_PARALLEL = 24,
	PATH_TASK = 25,
	PATH_TEAM_BARRIER = 26,
	PATH_IMPLICIT_BARRIER = 27,
	PATH_TASKWAIT = 28,
	PATH_IDLE = 29,	    /* a worker between teams */
	PATH_HANDOVER = 30, /* plus an enum handover_kind up to HANDOVER_TASK_READY */
	PATH_OPENCL_CALL = 52,
	PATH_OPENACC_CALL = 53,
	PATH_OPENMP_TARGET_CALL = 54,
	/*
	 * An instrumented function, below the PATH_SITE of its hook. Field 3 is a path that is an
	 * address in it, and field 4 the function that it was inlined into (or 0).
	 */
	PATH_FUNCTION = 40,
	PATH_HOOKED_FUNCTION = 41, /* the same, but a RECORD_FILTER may yet exclude it */
	/* Below the stack that begins it. Below it, whole stacks start over. */
	PATH_REGION = 42,
	PATH_PAUSE = 43,
	PATH_REGION_EXIT = 44, /* below what runs next; field 3 is what is left */
	PATH_REGION_END = 45,  /* below a stack in which the innermost PATH_REGION ended */
	PATH_SITE = 46,
	PATH_METRIC = 47, /* named as the program's metric that it adds to */
};

#define LEAGUE_PLACE "teams"

/* Whether a trace enters paths of this role, as no call. */
static inline bool is_region_step(uint64_t role)
{
	return role >= PATH_FUNCTION && role <= PATH_REGION_EXIT;
}

/* Of the time since the thread's previous call or RECORD_REGION_TIME, this region itself took... */
enum lap_kind {
	LAP_PART = 0,	/* the ticks given */
	LAP_REST = 1,	/* all, and the samples are its own */
	LAP_BEGINS = 2, /* none, but it runs from here on */
};

enum sum_type {
	SUM_VISITS = 0,
	SUM_SIGNED = 1,
	SUM_UNSIGNED = 2,
	SUM_DOUBLE = 3, /* its bits */
};

union sum_bits {
	uint64_t whole;
	double real;
};

enum send_mode {
	SEND_STANDARD = 0,
	SEND_SYNCHRONOUS = 1,
	SEND_BUFFERED = 2,
	SEND_READY = 3
};
enum wildcards {
	WILDCARD_PEER = 1,
	WILDCARD_TAG = 2
};
enum request_end {
	REQUEST_COMPLETED = 0,
	REQUEST_CANCELLED = 1,
	REQUEST_FREED = 2
};

/* Who depends on whom in an operation that a whole group takes part in. */
enum collective_kind {
	COLLECTIVE_BARRIER = 0,
	COLLECTIVE_ALL_TO_ALL = 1,	   /* Allreduce, Allgather(v), Alltoall, Reduce_scatter */
	COLLECTIVE_ALL_TO_ALL_VARYING = 2, /* Alltoallv, Alltoallw */
	COLLECTIVE_ONE_TO_ALL = 3,
	COLLECTIVE_ALL_TO_ONE = 4,
	COLLECTIVE_SCAN = 5,
	COLLECTIVE_NEIGHBOURS = 6,
	COLLECTIVE_INIT = 7,
	COLLECTIVE_FINALIZE = 8,
	COLLECTIVE_MANAGEMENT = 9, /* creating a communicator, opening a file */
	COLLECTIVE_WINDOW_CREATE = 10,
	COLLECTIVE_WINDOW_FENCE = 11,
	COLLECTIVE_WINDOW_FREE = 12,
	COLLECTIVE_KIND_COUNT
};

enum window_step {
	/* The partners are a group's number, or 0 if there are none. */
	WINDOW_POST = 0,
	WINDOW_START = 1,
	WINDOW_COMPLETE = 2,
	WINDOW_WAIT = 3,
	/* The partner is a peer; 0 stands for all. */
	WINDOW_LOCK_EXCLUSIVE = 4,
	WINDOW_LOCK_SHARED = 5,
	WINDOW_UNLOCK = 6,
	WINDOW_FLUSH = 7,
};

/* Whose earlier work a call waits for. */
enum device_scope {
	SCOPE_OF_DEVICE = 0, /* all queues of the given queue's device */
	SCOPE_OF_QUEUE = 1,
	SCOPE_OF_MARK = 2,
	SCOPE_OF_LAUNCH = 3, /* the queue that the call's own work went to */
};

enum device_model {
	MODEL_CUDA = 0,
	MODEL_OPENCL = 1,
	MODEL_OPENACC = 2,
	MODEL_OPENMP_TARGET = 3,
	DEVICE_MODEL_COUNT
};

/* Each model numbers its devices. A queue has room for models that later releases may add. */
enum {
	DEVICE_MODEL_LIMIT = 16,
	DEVICES_PER_MODEL = 64,
	DEVICE_HOST = DEVICES_PER_MODEL - 1, /* the calling thread does the work itself */
	DEVICE_LIMIT = DEVICES_PER_MODEL * DEVICE_MODEL_LIMIT
};

static inline uint64_t device_queue(enum device_model model, uint32_t device, uint32_t stream)
{
	return (uint64_t)stream * DEVICE_LIMIT + model * DEVICES_PER_MODEL +
	       device % DEVICES_PER_MODEL;
}

static inline enum device_model queue_model(uint64_t queue)
{
	return queue % DEVICE_LIMIT / DEVICES_PER_MODEL;
}

#define GROUP_STRANGER UINT32_MAX

enum counted {
	COUNTED_BYTES_READ = 0,
	COUNTED_BYTES_WRITTEN = 1,
	COUNTED_SENDS = 2,
	COUNTED_EMPTY_SENDS = 3,
	COUNTED_BYTES_SENT = 4,
	COUNTED_RECEIVES = 5,
	COUNTED_EMPTY_RECEIVES = 6,
	COUNTED_BYTES_RECEIVED = 7,
	COUNTED_EMPTY_COLLECTIVES = 8, /* plus 1 if it sends bytes, plus 2 if it receives some */
	COUNTED_COLLECTIVE_BYTES_SENT = 12,
	COUNTED_COLLECTIVE_BYTES_RECEIVED = 13,
	COUNTED_BYTES_PUT = 14,
	COUNTED_BYTES_GOT = 15,
	COUNTED_DEVICE_BYTES_ALLOCATED = 16,
	COUNTED_KIND_COUNT
};

enum process_origin {
	PROCESS_STARTED = 0, /* by exec; it continues an earlier process that has its pid */
	PROCESS_FORKED = 1,
};

enum thread_role {
	THREAD_HOST = 0,
	THREAD_DEVICE_STREAM = 1,
	THREAD_DEVICE_LOG = 8 /* no thread: the work of some model's queues */
};
enum name_extent {
	NAME_MAY_BE_CUT = 0,
	NAME_IS_WHOLE = 1
};
enum thread_end {
	THREAD_RETURNED = 0,
	THREAD_PROCESS_EXITED = 1,
	THREAD_REPLACED = 2
};
enum sampler_kind {
	SAMPLER_CPU_TIMER = 0,
	SAMPLER_PERF_CLOCK = 1,
	SAMPLER_NONE = 2 /* `tarry stat` */
};

/* The low two bits of a record's first number. */
enum record_class {
	CLASS_ENTER,
	CLASS_LEAVE,
	CLASS_SAMPLE,
	CLASS_FIELDS
};

enum {
	CONTEXT_BITS = 8,
	CONTEXT_COUNT = 1 << CONTEXT_BITS,
	CONTEXT_LAST_ROW = 7,
	ENTER_HAS_PATH = 1 << 2,
};

/* The kinds that tell what a call did. */
#define RECORD_CALL_KINDS (RECORD_BIT(RECORD_FILE_ACCESS + 1) - RECORD_BIT(RECORD_SEND))

/* Each block starts with this all zero, so it can be read without the blocks before it. */
struct record_history {
	uint64_t ticks;
	uint64_t sample_ticks, sample_interval, sample_us; /* of the latest sample */
	uint64_t fields[RECORD_KIND_COUNT][RECORD_FIELD_COUNT];

	/*
	 * Programs repeat themselves. So the last four calls, hashed to a context, predict what the
	 * open one does and which comes next: the same as when that context last came up.
	 */
	uint64_t recent_paths;
	uint32_t rows_used; /* by the open call */
	uint32_t next_path[CONTEXT_COUNT];
	uint64_t call_fields[CONTEXT_COUNT][RECORD_FIELD_COUNT];
};

static ALWAYS_INLINE uint32_t history_context(const struct record_history *history)
{
	return history->recent_paths >> (64 - CONTEXT_BITS);
}

static ALWAYS_INLINE void history_enter(struct record_history *history, uint32_t path)
{
	history->recent_paths = (history->recent_paths << 16) + path * 0x9e3779b97f4a7c15u;
	history->rows_used = 0;
}

/* The numbers that are predicted for the next record, and that it then replaces. */
static ALWAYS_INLINE uint64_t *history_predict(struct record_history *history, uint64_t kind)
{
	if (!(RECORD_CALL_KINDS & RECORD_BIT(kind)))
		return history->fields[kind];

	uint32_t row = history->rows_used;
	history->rows_used += row < CONTEXT_LAST_ROW;
	return history->call_fields[(history_context(history) + row) % CONTEXT_COUNT];
}

enum {
	HEAD_KIND_BITS = 5,
	HEAD_MASK_SHIFT = 7,
	HEAD_HIGH_KIND_SHIFT = 14
};
enum {
	HEAD_HAS_BLOB = 1 << RECORD_FIELD_COUNT
};

static inline uint64_t zigzag_encode(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value)
{
	return (int64_t)(value >> 1 ^ -(value & 1));
}
