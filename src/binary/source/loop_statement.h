/* A glance at the source text, for loops whose line the compiler has lost. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* The source files that have been read. All zero but `built_ns` is the start. */
struct source_texts {
	uint64_t built_ns;  /* files that are newer are not those that were compiled */
	struct map by_path; /* its hash -> number in `texts`, from 1 */
	VECTOR(struct source_text *) texts; /* NULL for one that is unreadable */
};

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
enum loop_statement loop_statement_find(struct source_texts *texts, const char *path,
					enum glance glance, uint32_t *line);

/* Whether a loop opens at `loop_line`, and surely no other from there down to `line`. */
bool loop_statement_is_innermost(struct source_texts *texts, const char *path, uint32_t loop_line,
				 uint32_t line);

/* Whether the indentation shows that `line` is outside the body of the loop at `loop_line`. */
bool loop_statement_excludes(struct source_texts *texts, const char *path, uint32_t loop_line,
			     uint32_t line);

void source_texts_release(struct source_texts *texts);
