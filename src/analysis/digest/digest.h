/* The first pass: each rank's events become its tracks. */
#pragma once

#include "analysis/study.h"

/* Ranks are read side by side, on as many threads as the options allow. */
struct error *digest_trace(struct study *study);
