/*
 * Progress of long work, on standard error. Nothing shows in the program's first second. After
 * that a terminal gets one line that is redrawn, and anything else a line every ten seconds.
 */
#pragma once

#include "base/macros.h"

/* Starts a stage of `total` units, named like "reading events". It replaces the one before. */
void progress_begin(const char *stage, uint64_t total);

/* Counts finished units. Any thread may call it; it reads the clock, so count in batches. */
void progress_advance(uint64_t units);

/* This process has only `part` in `whole` of the stage's work. */
void progress_narrow(uint64_t part, uint64_t whole);

/* For good, as another process speaks for this one. */
void progress_silence(void);

/* Clears the line. */
void progress_end(void);
