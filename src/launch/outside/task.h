/* One thread that is measured from outside, and the stream that it becomes. */
#pragma once

#include "base/map.h"
#include "launch/outside/perf_ring.h"

/* One instant on both clocks. */
struct moment {
	uint64_t ticks, raw_ns;
};

/* The ticks at a time between two moments, or at the nearer one. */
uint64_t ticks_between(struct moment from, struct moment to, uint64_t raw_ns);

/* What the scheduler has counted for a thread. */
struct task_times {
	uint64_t cpu_ns, queued_ns;
};

/* Returns false if the thread has gone. */
bool task_times_read(pid_t pid, pid_t tid, struct task_times *times);

struct task {
	pid_t tid; /* 0 for the stream that stands for the threads which were missed */
	struct address_space *space;
	const char *experiment;
	struct perf_ring ring;
	struct map paths; /* (parent and module, address or name) -> id */
	struct moment begun, latest;
	struct task_times first, times; /* the scheduler's, when it began and now */
	uint64_t ring_base_ns;		/* CPU time before the ring was opened */
	uint64_t recorded_cpu_us, recorded_blocked_us, recorded_queued_us;
	struct stream_writer stream;
};

/* The caller has set the first three fields, `first`, `begun` and the stream's identity. */
void task_begin(struct task *task);

/* Starts taking samples. Returns 0, or the errno for which there will be only CPU time. */
int task_sample(struct task *task, uint32_t rate_hz, struct moment now);

/* Records all up to now. Returns false if the thread has gone. */
bool task_advance(struct task *task, struct moment now);

uint64_t task_cpu_ns(const struct task *task);

/* Records the CPU time up to `cpu_ns` under a marker. */
void task_record_unseen(struct task *task, const char *name, uint64_t cpu_ns, uint64_t ticks);

/* Ends the stream at the latest advance, and frees the task. */
void task_end(struct task *task, enum thread_end how);
