/* Reading a text file in place, whose lines end in LF or CRLF, perhaps after a byte-order mark. */
#pragma once

#include <string.h>

#include "base/file.h"

/* Not terminated. */
struct slice {
	const char *at, *end;
};

struct lines {
	struct slice rest;
	size_t number; /* of the line last read */
};

struct lines lines_of(struct mapped_file file);

/* The next line that is not blank, trimmed. Returns false at the end. */
bool lines_next(struct lines *lines, struct slice *line);

struct slice slice_trim(struct slice slice);

/* Returns false unless the whole slice is a finite decimal number. */
bool slice_number(struct slice slice, double *value);

/* Takes what comes before the next `separator`, or all, off `rest`, whose `at` is then NULL. */
struct slice slice_split(struct slice *rest, const char *separator);

static inline size_t slice_size(struct slice slice)
{
	return slice.end - slice.at;
}

static inline const char *slice_find(struct slice slice, const char *text)
{
	return text[1] ? memmem(slice.at, slice_size(slice), text, strlen(text))
		       : memchr(slice.at, *text, slice_size(slice));
}

/* If the slice starts with `prefix`, takes that off and returns true. */
static inline bool slice_skip(struct slice *slice, const char *prefix)
{
	size_t size = strlen(prefix);
	bool starts = slice_size(*slice) >= size && memcmp(slice->at, prefix, size) == 0;

	slice->at += starts ? size : 0;
	return starts;
}

/* The same at its end. */
static inline bool slice_drop(struct slice *slice, const char *suffix)
{
	size_t size = strlen(suffix);
	bool ends = slice_size(*slice) >= size && memcmp(slice->end - size, suffix, size) == 0;

	slice->end -= ends ? size : 0;
	return ends;
}
