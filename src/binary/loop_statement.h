/* A glance at the source text, for loops whose line the compiler has lost. */
#pragma once

#include "base/macros.h"

enum loop_statement {
	SOURCE_UNREADABLE, /* or changed since the binary was made */
	NO_LOOP_STATEMENT,
	LOOP_STATEMENT,
};

/*
 * Looks for the `for`, `while` or `do` whose body starts with the statement at `*line`: on that
 * line, or on the last line of code above the statement. Moves `*line` there if it finds one.
 */
enum loop_statement loop_statement_above(const char *path, uint64_t built_ns, uint32_t *line);
