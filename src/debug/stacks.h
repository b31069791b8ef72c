/* What `tarry stacks` shows: who waits for whom, and the merged stacks. */
#pragma once

#include "debug/examination.h"
#include "report/view.h"

enum {
	SHOWN_WAITS = 32,
	PIPE_WIDTH = 120
};

struct stacks_options {
	struct import_options import;
	const struct format *format;
	bool is_full;
};

/* Prints the merged stacks, after a deadlock if there is one. */
struct error *stacks_print(const struct subject *subject, const struct stacks_options *options);

/* `still_ns` is 0 unless there is a standstill to tell of. The caller releases the document. */
struct document stacks_describe(const struct waits *waits, uint64_t still_ns, size_t shown_waits,
				bool is_full);

/* A stream that is no terminal is PIPE_WIDTH wide. */
struct output stacks_output(FILE *stream);
