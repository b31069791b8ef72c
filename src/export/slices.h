/*
 * One location's events as nested slices of time, one for each frame. A recorded call is exact. A
 * sample stands for the time since the previous sample or call.
 */
#pragma once

#include "export/writer.h"

struct slice_handler {
	void (*begin)(void *context, uint64_t ticks, const struct frame *frame);
	void (*end)(void *context, uint64_t ticks);
	/* Any event that opens or closes nothing. Times never fall from one call to the next. */
	void (*other)(void *context, const struct event *event);
};

/* `outline` is that of the trace's tree. */
void slices_walk(struct trace *trace, const struct outline *outline, location_id location,
		 const struct slice_handler *handler, void *context);

/* Calls `visit` with each event of a location. */
void events_walk(struct trace *trace, location_id location,
		 void (*visit)(void *context, const struct event *event), void *context);
