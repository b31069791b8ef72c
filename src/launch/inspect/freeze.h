/* Stopping threads for a moment with ptrace. None stays stopped, whatever happens to us. */
#pragma once

#include <sys/procfs.h>

#include "base/vector.h"
#include "unwind/registers.h"

enum freeze_outcome {
	FREEZE_DONE,
	FREEZE_REFUSED,
	FREEZE_GONE,
	FREEZE_TIMED_OUT /* it sleeps in the kernel and cannot be interrupted */
};

struct freeze_target {
	pid_t tid;
	enum freeze_outcome outcome;
	void *context;
};

typedef VECTOR(struct freeze_target) freeze_list;
typedef void freeze_visitor(void *context, const struct unwind_registers *registers);

/* Calls `visit`, on another thread, for each target as soon as it stands, and then lets it go. */
void freeze_each(freeze_list *targets, freeze_visitor *visit);

/*
 * Ranks that spin would keep the caller from the cores while others stand. This gets it ahead of
 * them as far as the user may; threads that it starts later inherit that.
 */
void freeze_ask_for_precedence(void);

/* From the layout of ptrace and of core files. */
struct unwind_registers registers_from_kernel(const elf_gregset_t kernel);
