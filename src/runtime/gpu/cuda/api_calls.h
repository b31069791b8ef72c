/* The host's side: calls of CUDA's runtime and driver, with their call paths. */
#pragma once

#include "runtime/gpu/cuda/library.h"

/* Fails if another tool has subscribed. */
CUptiResult api_calls_start(void);
void api_calls_stop(void);
