/* The engine: from event streams to a result. */
#pragma once

#include "analysis/tracks/stretch.h"
#include "model/trace.h"

enum time_correction {
	TIME_CORRECT_IF_NEEDED,
	TIME_CORRECT_ALWAYS,
	TIME_CORRECT_NEVER
};

/* All zero is the default. */
struct analysis_options {
	unsigned jobs; /* threads; 0 for one per core */
	enum time_correction time_correction;
	bool classic; /* only the kinds of wait that Scalasca has */
	bool skip_causes, skip_critical_path;
	const struct stretch_observer *observer; /* of the whole timeline; may be NULL */
	struct crew *crew; /* that shares the work, or NULL; never with an observer */
};

/* Reads every stream, then completes and seals `trace->result`: in a crew, only the leader's. */
struct error *analyze(struct trace *trace, const struct analysis_options *options);
