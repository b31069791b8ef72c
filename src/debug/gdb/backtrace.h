/* Stacks, as gdb sees them. */
#pragma once

#include "debug/gdb/session.h"
#include "debug/job/frames.h"

#define LIST_FRAMES "-stack-list-frames --no-frame-filters 0 2000"

/* Outermost first. Names point into the reply that it was made from. */
struct backtrace {
	VECTOR(struct named_frame) frames;
	VECTOR(const struct mi_value *) values; /* gdb's own for each */
	text_list texts;
};

/* From the reply to LIST_FRAMES. */
struct backtrace backtrace_of(const struct inferior *inferior);
void backtrace_release(struct backtrace *backtrace);

/* One of gdb's frames. `line` is left out. */
struct named_frame backtrace_frame(const struct inferior *inferior, const struct mi_value *frame);

/* Prints the merged stacks of the current thread, or of all. */
void backtrace_print(struct session *session, const inferior_list *stopped, bool of_all_threads);
