/* What the runtime knows about its process and about each thread. */
#pragma once

#include <limits.h>
#include <signal.h>

#include "format/encode.h"
#include "format/hub.h"
#include "format/ticks.h"
#include "runtime/signal/spans.h"
#include "runtime/signal/stopwatch.h"
#include "unwind/unwind.h"

struct thread;

/* Like unwind(), for a process whose stacks hold generated code. */
typedef enum unwind_end mixed_unwinder(struct thread *thread,
				       const struct unwind_registers *registers,
				       const struct unwind_target *target,
				       struct unwind_walk *walk);

/* A bit of the code's generation, so that what tests that also finds the program's pauses. */
#define GENERATION_PAUSED (UINT32_C(1) << 31)

struct process {
	struct hub *hub; /* NULL if this process is not measured */
	enum tick_source tick_source;
	pid_t pid, pid_for_collector;
	uint32_t number;
	_Atomic uint32_t thread_count;
	_Atomic uint32_t code_generation; /* changes when an address may mean other code */
	_Atomic uint32_t unloading_threads, sampling_threads;
	bool is_forked;
	atomic_bool is_confined; /* by a seccomp filter, which new threads may inherit */
	void (*_Atomic finish_regions)(struct thread *thread, enum thread_end how);
	size_t signal_frame_size, page_size;
	uint64_t first_ticks, first_ns;	  /* one moment on both clocks */
	const volatile bool *is_original; /* reads false in a child made without libc's fork */
	uintptr_t helper_code_start, helper_code_end; /* threads that start there work for us */
	mixed_unwinder *_Atomic unwind_mixed;	      /* or NULL */
	/* These run before exit and exec, perhaps in a signal handler. */
	void (*_Atomic before_end[DEVICE_MODEL_COUNT])(void);
};

enum {
	USUAL_FRAME_LIMIT = 1 << 10,
	FRAME_LIMIT = 1 << 16,
	POLL_FOLD_COUNT = 8,
	IO_SUM_COUNT = 128,
	COUNTER_SUM_COUNT = 128,
	KERNEL_FRAME_LIMIT = 46,
	KERNEL_STACK_COUNT = 8,
	MEMO_BUCKET_COUNT = 256,
	MEMO_ARENA_WORDS = 8192,
	KNOWN_ROOT_COUNT = 256,
};

/* Failed polls from one path, since the last record. */
struct poll_fold {
	uint32_t path;
	uint64_t count, inside_ticks, first_ticks;
};

/* Bytes that one path has read or written since the last sample. */
struct io_sum {
	uint32_t path, counted;
	uint64_t bytes;
};

/* The thread's end of its stream. */
struct writer {
	uint8_t *at;
	uint8_t *limit; /* a record may start below this; NULL while polls are being folded */
	uint8_t *block;
	struct block_slot *slot;
	uint32_t sequence, summed_blocks;
	uint32_t fold_count;
	uint64_t last_poll_ticks;
	struct poll_fold folds[POLL_FOLD_COUNT];
	struct record_history history;
};

/* Path ids by a hash of the whole path, so that a known path costs one look-up at any depth. */
struct path_table {
	struct path_entry *entries;
	uint32_t capacity, count, last_id;
};

/* A call's path, with every word that decided the walk which found it. */
struct path_memo {
	struct path_memo *next;
	uintptr_t site, sp;
	const struct path_name *name;
	uint32_t path, input_count;
	struct unwind_input inputs[];
};

/* The root of a parallel region or task, by a hash of the stream, the path and the construct. */
struct known_root {
	uint64_t key;
	const struct path_root *root;
};

struct kernel_stack {
	uintptr_t user_pc;
	size_t count;
	uintptr_t frames[KERNEL_FRAME_LIMIT]; /* innermost first */
};

struct kernel_watch {
	struct perf_event_mmap_page *ring; /* or NULL */
	uint64_t window_start_ns, system_ns, user_ns;
	bool window_counts;
};

struct thread_counter {
	int descriptor; /* or -1 */
	uint32_t latest_path;
	uint64_t id;
	struct perf_event_mmap_page *ring; /* of a precise event */
	struct counter_reading charged;
};

struct thread_counters {
	uint32_t count;
	_Atomic uint32_t due; /* a bit for each that has overflowed and is not charged yet */
	uintptr_t precise_pc; /* during the walk for an overflow, or 0 */
	uint64_t rest_until;
	struct thread_counter items[SAMPLED_TERM_LIMIT];
	bool has_sums;
	/* What the boundaries of regions have read since the last sample. */
	struct counter_sum {
		uint32_t path, term;
		struct counter_reading gain;
	} sums[COUNTER_SUM_COUNT];
};

/* How often a thread has left its core. */
struct switches {
	uint64_t sleeps, preemptions;
};

/* A call of libc that may sleep. Samples go on inside it, and must leave it its sleep. */
struct libc_call {
	const uintptr_t *witness; /* as in struct span; NULL outside such calls */
	uint32_t path;
	uint64_t since_ticks; /* its beginning, the latest sample in it, or its end */
};

struct thread {
	volatile bool busy;	  /* in the runtime: a sample must wait */
	volatile bool sample_due; /* one has been waiting */
	bool stopped;		  /* records go nowhere */
	bool unloading;		  /* inside dlclose */
	bool is_helper;		  /* a library started it inside a call, so its waits are its own */
	uint32_t call_path;	  /* of the recorded call that is open, or 0 */
	uint32_t latest_path;	  /* of the latest call */
	uint32_t code_generation; /* that the caches below are for */
	uint64_t latest_request;
	struct span *span;	 /* the innermost open one, or the first of `spans.stack` */
	struct regions *regions; /* NULL until it runs instrumented code */
	struct stopwatch stopwatch;
	struct writer writer;
	struct spans spans;

	uint32_t number;
	pid_t id;
	uint64_t accounted_cpu_ns;
	uint64_t accounted_off_cpu_ns; /* as the monotonic clock less the thread's CPU clock */
	struct switches seen;
	uint64_t outside_calls_ns; /* of the time off the CPU that is not recorded yet */
	struct libc_call libc_call;
	uint32_t wary_calls;	  /* of libc, before which to ask whether it has slept elsewhere */
	uint32_t crowded_samples; /* for which the thread still counts as short of a core */
	struct io_sum io_sums[IO_SUM_COUNT];
	bool has_io_sums;
	uint64_t previous_sample_cost;
	uint64_t next_sample_ticks; /* no earlier, so that slow walks leave the program time */
	struct {
		int timer;	  /* or -1 */
		void *perf_page;  /* or NULL */
		uint64_t owed_ns; /* the most CPU time that the next sample should carry */
	} sampler;
	struct kernel_watch kernel;
	struct thread_counters counters;

	void *(*routine)(void *);
	void *argument;
	uintptr_t stack_low, stack_high;
	void *work_stack_top; /* walks run here */
	stack_t own_signal_stack, program_signal_stack;
	struct thread *next_spare;

	struct module *checked_module; /* known to be still loaded, during one walk */
	struct path_table paths;
	size_t memo_words_used;
	uint64_t walk_ticks; /* not yet recorded, of walks that left no memo */
	struct path_memo *memo_buckets[MEMO_BUCKET_COUNT];

	/* Kept when the structure is reused. Only the pages in use take memory. */
	struct unwind_cache unwind_cache;
	struct kernel_stack kernel_stacks[KERNEL_STACK_COUNT];
	struct known_root known_roots[KNOWN_ROOT_COUNT];
	uintptr_t memo_arena[MEMO_ARENA_WORDS];
	uintptr_t *many_frames; /* FRAME_LIMIT of them, once a stack has needed that */
	uintptr_t frames[USUAL_FRAME_LIMIT];
};

#pragma GCC visibility push(hidden)
extern struct process process;
/* NULL until the runtime has seen the thread. */
extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));
/* Its regions once more, where instrumented code finds them. */
extern __thread struct regions *current_regions __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

static ALWAYS_INLINE uint64_t ticks_now(void)
{
	return ticks_read(process.tick_source);
}

/* The processor may read its counter before earlier instructions are done, unless it is told. */
static ALWAYS_INLINE uint64_t ticks_in_order(void)
{
#ifdef __x86_64__
	__builtin_ia32_lfence();
#endif
	return ticks_now();
}

static inline pid_t current_thread_id(void)
{
	return (pid_t)syscall(SYS_gettid);
}
