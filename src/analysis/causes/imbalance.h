/* The critical path set against the work of each location. */
#pragma once

#include "analysis/study.h"

/* Adds to the tracks' amounts, which must hold time, waits and the critical path. */
void count_imbalance(struct study *study);
