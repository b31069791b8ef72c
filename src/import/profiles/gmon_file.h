/* The records of a gmon.out, in GNU's layout or BSD's, of any word size and byte order. */
#pragma once

#include "base/file.h"
#include "base/vector.h"

struct gmon_bin {
	uint64_t address; /* of its middle */
	uint64_t samples;
};

struct gmon_arc {
	uint64_t from, to, calls; /* `to` lies a little past the callee's entry */
};

/* All zero is empty. */
struct gmon {
	VECTOR(struct gmon_bin) bins; /* those with samples */
	VECTOR(struct gmon_arc) arcs;
	uint64_t high; /* where the histograms end; 0 if there is none */
	uint32_t rate; /* samples a second */
	unsigned word_size;
};

/* Whether the file starts as one of the two layouts does. */
bool gmon_is_marked(struct mapped_file file);

struct error *gmon_decode(struct gmon *gmon, struct mapped_file file);
void gmon_release(struct gmon *gmon);
