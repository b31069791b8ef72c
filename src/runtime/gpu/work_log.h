/* The devices' side: what ran when, from CUPTI's activity records. */
#pragma once

#include "runtime/gpu/library.h"

CUptiResult work_log_start(void);

/* Writes what CUPTI still holds, and leaves it as it was found. */
void work_log_stop(void);
