/* The devices' side: what ran when, from CUPTI's activity records. */
#pragma once

#include "runtime/gpu/cuda/library.h"

CUptiResult activities_start(void);

/* Writes what CUPTI still holds, and leaves it as it was found. */
void activities_stop(void);
