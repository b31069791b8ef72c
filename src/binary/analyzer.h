/* Runs the stages of analysis on one function after another. */
#pragma once

#include "binary/outline.h"
#include "binary/source/nest.h"

/* For one thread. What the stages found stays here until the next function. */
struct analyzer {
	struct callees callees;
	struct machine_function machine;
	struct source source;
	struct nest nest;
};

void analyzer_init(struct analyzer *analyzer, struct image *image);
void analyzer_release(struct analyzer *analyzer);

/* Never fails: what cannot be understood only costs detail. The caller frees the result. */
struct outline *analyze_function(struct analyzer *analyzer, const struct piece *piece);

/* Finds the graph and its loops for the latest function, which is skipped where none can be. */
void analyze_flow(struct analyzer *analyzer);

/* Whether a file with part of the DWARF was needed and not found. */
static inline bool analyzer_missed_files(const struct analyzer *analyzer)
{
	return analyzer->source.declarations.units.incomplete;
}
