/* Following a command until its device has done it. */
#pragma once

#include "runtime/gpu/device_log.h"
#include "runtime/gpu/opencl/queues.h"

/* Must precede a command. Returns the time for its `start_ns`, or 0 if it cannot be followed. */
uint64_t command_prepare(void);

/*
 * Has `work` written, with its real times, when `event` is complete. Its `start_ns` is when it was
 * asked for. A kernel's name is taken from `kernel`. The event is not retained.
 */
void command_follow(cl_word event, struct cl_device *device, struct work work, cl_word kernel);
