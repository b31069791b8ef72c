/* The ways to write a document. */
#pragma once

#include <stdio.h>

#include "report/document.h"

struct screen {
	unsigned width;
	bool colour, unicode;
	bool unknown; /* there is no terminal to ask, and the width is the usual one */
};

/* What the terminal behind `stream`, COLUMNS, NO_COLOR and the locale ask for. */
struct screen screen_of(FILE *stream);

struct output {
	FILE *stream;
	struct screen screen; /* for text */
};

void write_text(const struct document *document, const struct output *output);
void write_json(const struct document *document, const struct output *output);
void write_tsv(const struct document *document, const struct output *output);
void write_csv(const struct document *document, const struct output *output);
/* The main table must have a path and one or two weights. */
void write_folded(const struct document *document, const struct output *output);
