/* What the parts of the text format share. All text here is printable already. */
#pragma once

#include "base/printable.h"
#include "report/formats.h"
#include "report/formats/text/name_families.h"

enum {
	PARAGRAPH_WIDTH = 110 /* longer lines are hard to read */
};

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_ALERT,
	STYLE_HOT,
};

void buffer_add_styled(text_buffer *line, const struct screen *screen, enum style style,
		       const char *text);
void buffer_add_spaces(text_buffer *line, size_t count);

/* Writes the line without trailing spaces and empties it. */
void write_line(text_buffer *line, FILE *stream);

/* Writes any text after the `indent` columns that `line` holds, and further lines below that. */
void write_wrapped(const struct output *output, text_buffer *line, enum style style,
		   const char *paragraph, size_t indent, size_t width);

/* How many lines a paragraph takes. It need not be printable yet. */
size_t paragraph_lines(const char *paragraph, size_t width);

void write_text_table(const struct document *document, const struct block *table,
		      const struct output *output);

/* These replace the contents of `cell` by printable text of at most `width` columns. */
void fit_text(text_buffer *cell, const char *text, size_t width);
void fit_name(text_buffer *cell, const char *name, size_t width);
/*
 * The innermost function, then as many of its callers, up to a limit, as there is room for.
 * Returns false if not even the first caller had room.
 */
bool fit_path(text_buffer *cell, const struct tree *tree, const struct name_families *families,
	      node_id node, size_t caller_limit, size_t width);

/* The lines that show the shape of a tree, beside rows that have a depth each. */
struct guides {
	uint8_t *shapes; /* by row */
	VECTOR(struct guide) open;
	size_t greatest_depth;
	bool compact; /* an only child is not indented */
	bool unicode;
};

struct guide {
	size_t depth;
	bool continues;
};

void guides_init(struct guides *guides, const struct block *table, size_t depth_column);
void guides_release(struct guides *guides);

/* Call it for each row in turn. It appends at most `width` columns, and returns how many. */
size_t guides_draw(struct guides *guides, text_buffer *line, size_t row, size_t depth,
		   size_t width);
