/* Opens measured data of any kind that tarry reads. It never writes to the input. */
#pragma once

#include "model/trace.h"

/* All zero is the default. */
struct import_options {
	VECTOR(const char *) search_paths; /* directories with binaries and sources that moved */
	const char *binary;		   /* the program, for formats that hold addresses alone */
	unsigned jobs;			   /* threads; 0 for one per core */
	/* That shares the reading, or NULL. A member can open the streams of its share of ranks. */
	struct crew *crew;
};

/*
 * `result` is fresh from result_init(). After an error too, trace_release() is safe. A profile has
 * no streams to open: it sets `facts.is_profile`, and the result is then complete and sealed.
 */
struct error *import_trace(struct trace *trace, struct result *result, const char *path,
			   const struct import_options *options);
