/* What `tarry stat` says at the end. It needs no analysis, so that a short run stays short. */
#pragma once

#include "host/formula.h"

enum breakdown {
	PER_WHATEVER_FITS,
	PER_RANK,
	PER_PROCESS,
	PER_THREAD
};

/* Binds formulas to the names of the counters, and the times that it adds to those. */
struct error *summary_bind(formula_list *formulas, const struct definitions_given *own,
			   name_list *counters);

/* Prints on standard error what the data files hold, which come from that many runs. */
void summary_print(const text_list *paths, size_t runs, const char *program,
		   enum breakdown breakdown);
