/* Command queues. Each is made with profiling, and hides that from a program that did not ask. */
#pragma once

#include "runtime/gpu/opencl/library.h"

enum {
	PROPERTY_LIMIT = 32
};

struct cl_device {
	cl_word handle;
	uint32_t number;
	_Atomic int64_t clock_offset; /* to be added to its times; 0 until it has done work */
};

/* It lasts for ever, and serves the next queue that gets the same handle. */
struct cl_queue {
	struct cl_queue *next;
	cl_word handle;
	struct cl_device *device;
	uint32_t number;
	bool hides_profiling;
	size_t property_count; /* of the list that the program gave, with its final 0 */
	uint64_t properties[PROPERTY_LIMIT];
};

/* NULL if the handle is no queue, or the process is not measured. */
struct cl_queue *queue_find(cl_word handle);

/* Likewise for the queue of an event; a user event has none. */
struct cl_queue *queue_of_event(cl_word event);

uint64_t queue_id(const struct cl_queue *queue);

/* One of an event's times by its device's clock, or 0. */
uint64_t event_time(cl_word event, cl_word which);
