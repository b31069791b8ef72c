/* A glance at the source text, for loops whose line the compiler has lost. */
#pragma once

#include "base/macros.h"

enum loop_statement {
	SOURCE_UNREADABLE, /* or changed since the binary was made */
	NO_LOOP_STATEMENT,
	LOOP_STATEMENT,
};

/* Where to look, from a given line. */
enum glance {
	GLANCE_HERE,
	GLANCE_ABOVE,		/* for the loop whose body starts there */
	GLANCE_BELOW_DIRECTIVE, /* for the loop that an OpenMP directive there is about */
};

/* Looks for a `for`, `while` or `do`, and moves `*line` to it if there is one. */
enum loop_statement loop_statement_find(const char *path, uint64_t built_ns, enum glance glance,
					uint32_t *line);
