/* Each process of a crew numbers the segments as it meets them, so the numbers differ at first. */
#pragma once

#include "analysis/study.h"

/* Gives every member the leader's numbers, in the study and in its own tracks. */
void agree_on_segments(struct study *study);
