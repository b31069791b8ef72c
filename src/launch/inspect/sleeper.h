/* Threads that sleep in a system call. Their stacks hold still, so they need not be stopped. */
#pragma once

#include "launch/inspect/family.h"
#include "unwind/registers.h"

struct system_call {
	uint64_t number, arguments[6];
	uintptr_t sp, pc;
};

struct sleeper {
	pid_t tid;
	uint64_t cpu_ns;
	struct system_call call;
};

/* Returns false unless the thread sleeps in a call. */
bool sleeper_find(struct sleeper *sleeper, pid_t tid);

/* Whether it has not run since it was found. */
bool sleeper_has_slept_on(const struct sleeper *sleeper);

/* Only the pc and the stack pointer are known. */
struct unwind_registers sleeper_registers(const struct sleeper *sleeper);

/* Whether a stop would cut its transfer short, or start its timeout again. */
bool sleeper_is_fragile(const struct sleeper *sleeper);

/* All zero unless the thread waits, with no time limit, for another of its own process. */
struct futex_wait sleeper_futex_wait(pid_t pid, pid_t tid);
