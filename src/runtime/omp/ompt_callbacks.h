/* The callbacks by which a runtime with OMPT tells of its threads. */
#pragma once

#include <stdbool.h>

#include "runtime/omp/ompt_abi.h"

/* Returns false if the runtime lacks what they need. */
bool ompt_register_host_callbacks(ompt_lookup *lookup);
