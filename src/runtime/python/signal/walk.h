#pragma once

#include "runtime/signal/state.h"

/*
 * Puts the thread's Python frames in place of the interpreter's own in a finished walk:
 *
 *     main > ... > the outermost eval > Python frames > native code that the innermost one called
 *
 * Native frames between two Python frames are dropped. If the interpreter's state cannot be read,
 * the walk stays as it is. Returns false if it lacks the room.
 */
bool python_add_frames(struct thread *thread, struct unwind_walk *walk);
