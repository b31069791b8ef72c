/* A perf event on another process's thread. It takes snapshots, and sends that thread nothing. */
#pragma once

#include "launch/outside/address_space.h"
#include "launch/ring.h"

struct perf_ring {
	int descriptor;
	struct ring records; /* mapped while the event is open */
	bool saw_exec;	     /* what follows is another program's */
};

struct perf_sample {
	uint64_t raw_ns; /* on CLOCK_MONOTONIC_RAW */
	uint64_t cpu_ns; /* since the ring was opened */
	struct snapshot snapshot;
};

/* What a ring holds, where that much memory may be locked. */
enum {
	PERF_RING_SAMPLES = 16
};

/* Returns 0 or an errno. */
int perf_ring_open(struct perf_ring *ring, pid_t tid, uint32_t rate_hz);
void perf_ring_release(struct perf_ring *ring);

/* The sample is good until the next call, for any ring. */
bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample);

/* The thread's CPU time since the ring was opened. It can be asked after the thread's end. */
uint64_t perf_ring_cpu_ns(const struct perf_ring *ring);
