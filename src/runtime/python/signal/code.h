/* From CPython's code objects to frames as format/method_frames.h has them. */
#pragma once

#include "runtime/python/signal/interpreter.h"

/*
 * The frame for the instruction that is `offset` bytes into a code object's. The function's name is
 * recorded as it is first met. Returns 0 if `object` is no code object.
 */
uintptr_t python_frame_at(struct python_reader *reader, uintptr_t object, intptr_t offset);
