/* Past the trace budget: rewriting a stream so that its calls become sums by path. */
#pragma once

#include "base/map.h"
#include "format/file_writer.h"
#include "format/hub.h"

/* The streams that are being summed. All zero is empty. */
struct summings {
	struct map by_stream;
};

/*
 * Takes the next piece of the block in `slot` and adds its summed form to the file. Definitions
 * and samples are kept, and so are the two ends of a call that spans pieces. Returns false, having
 * done nothing, if an earlier block of the stream is still to come.
 */
bool summings_add(struct summings *summings, struct file_writer *file,
		  const struct block_slot *slot, struct cursor piece, bool is_last);

void summings_release(struct summings *summings);
