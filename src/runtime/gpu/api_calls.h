/* The host's side: calls of CUDA's runtime and driver, with their call paths. */
#pragma once

#include "runtime/gpu/library.h"

/* Fails if another tool has subscribed. */
CUptiResult api_calls_start(void);
void api_calls_stop(void);

/* Tells the user, in the report, what was not measured. It may be used inside a recorded call. */
PRINTF_LIKE(1, 2) void gpu_note(const char *format, ...);
