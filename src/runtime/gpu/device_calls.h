/* The host's side of every accelerator model: what its calls launch, mark and wait for. */
#pragma once

#include "runtime/core/calls.h"

/* The previous value of a field that is stored as a step. */
struct stepper {
	uint64_t value;
	uint32_t block, process; /* a forked child numbers its blocks anew */
};

/* The thread's latest launch, and how often it has allocated: one model may run on another. */
#pragma GCC visibility push(hidden)
extern __thread struct stepper launch_tickets __attribute__((tls_model("initial-exec")));
extern __thread uint64_t device_allocations __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

/* The record must be the next that the thread writes. */
static ALWAYS_INLINE uint64_t step_to(struct stepper *stepper, struct thread *thread,
				      uint64_t value)
{
	writer_room(thread);

	bool continues =
		stepper->block == thread->writer.sequence && stepper->process == process.number;
	uint64_t previous = continues ? stepper->value : 0;
	*stepper = (struct stepper){ value, thread->writer.sequence, process.number };
	return zigzag_encode((int64_t)(value - previous));
}

/* For models that number no calls themselves. These lie far above CUDA's. */
uint64_t ticket_next(void);

/* Returns false inside another recorded call, below which the work then stands. */
static ALWAYS_INLINE bool device_call_enter(struct thread *thread, const struct path_name *name,
					    uintptr_t site)
{
	if (thread->call_path)
		return false;

	uint32_t path = call_path_from(thread, site, name);
	call_enter(thread, path, ticks_now());
	return true;
}

static ALWAYS_INLINE void record_launch(struct thread *thread, uint64_t ticket)
{
	record(thread, RECORD_DEVICE_LAUNCH, FIELDS(step_to(&launch_tickets, thread, ticket)));
}

static inline void record_device_wait(struct thread *thread, uint64_t ticket,
				      enum device_scope scope, uint64_t subject)
{
	record_with_blob(thread, RECORD_DEVICE_WAIT, FIELDS(ticket, scope, subject), NULL, 0);
}

static inline void record_device_allocation(struct thread *thread, uint64_t bytes)
{
	device_allocations++;
	record_with_blob(thread, RECORD_DEVICE_ALLOCATION, FIELDS(bytes), NULL, 0);
}
