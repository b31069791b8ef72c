/* A walk through native and Java frames, as they alternate on a stack. */
#pragma once

#include "runtime/signal/state.h"

/* Does what unwind() does, once `hotspot` is filled. For Java's frames see method_frames.h. */
enum unwind_end jvm_unwind(struct thread *thread, const struct unwind_registers *registers,
			   const struct unwind_target *target, struct unwind_walk *walk);
