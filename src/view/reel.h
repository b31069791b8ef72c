/*
 * The whole timeline of a run, for zooming without limit. It is kept in temporary files, together
 * with ever coarser copies, so that a window of any length takes about the same time to cut.
 */
#pragma once

#include "model/ranges.h"
#include "report/input.h"

struct reel;

typedef VECTOR(struct span) span_list;

struct reel *reel_new(void);
void reel_free(struct reel **reel);

/* For analysis_options: it fills the reel. */
const struct stretch_observer *reel_observer(struct reel *reel);

/* Analyses the input again. It fails unless that gives the call paths and threads of `shown`. */
struct error *reel_record(struct reel *reel, const struct result *shown, const char *path,
			  struct input_options options);

struct window {
	double from, to; /* seconds since the start of the run */
	uint32_t pixels;
	range_list locations;
};

/* Appends what overlaps the window, with what is shorter than a pixel merged. One thread at a time.
 */
struct error *reel_cut(struct reel *reel, const struct window *window, span_list *spans);
