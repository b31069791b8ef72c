/* Target constructs, which OMPT reports as they are met. */
#pragma once

#include "runtime/omp/ompt_abi.h"

void ompt_register_target_callbacks(ompt_lookup *lookup);
