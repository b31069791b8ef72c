/*
 * From a frame of generated code to its caller, on x86-64.
 *
 * The JVM only knows how to leave a frame that is complete. One that a signal interrupted may be
 * half built or half gone, so its possible callers are tried in turn, the likeliest first, until
 * one leads on to further frames.
 */
#pragma once

#include "runtime/jvm/signal/code.h"

struct jvm_frame {
	uintptr_t pc, sp, fp;
	struct code code;
	const struct unwind_registers *interrupted; /* NULL if `pc` is a return address */
};

struct jvm_step {
	struct jvm_frame caller; /* native code's if Java was entered there */
	size_t count;
	uintptr_t frames[INLINING_LIMIT]; /* of the path, innermost first */
};

/* Returns false if no caller was found; `step` still has the frames. A guess marks the walk. */
bool jvm_step(struct reader *reader, struct jvm_frame frame, struct jvm_step *step);
