/*
 * Methods and lines as frames of a path (format/method_frames.h). Such a frame says nothing of how
 * its code was run, so it outlasts compilation and the unloading of its class.
 */
#pragma once

#include "runtime/jvm/signal/reader.h"

/*
 * `place` is an index into the method's bytecode, or an address in it. Records the method's name at
 * first sight. Gives 0 if `method` is no Method, or `place` is not in it.
 */
uintptr_t method_frame(struct reader *reader, uintptr_t method, uintptr_t place);
