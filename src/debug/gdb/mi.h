/* The lines of gdb's machine interface, GDB/MI. */
#pragma once

#include "base/text_buffer.h"

/* A string, or else a tuple or a list. */
struct mi_value {
	char *name, *text; /* each may be NULL */
	VECTOR(struct mi_value) items;
};

struct mi_record {
	uint64_t token;
	char kind; /* ^ for a result, * and = for news, ~ and & for text; 0 if the line is none */
	struct mi_value value; /* named by the record's class, or just the text */
};

/* Keeps what precedes any damage. */
struct mi_record mi_parse(const char *line);
void mi_release(struct mi_record *record);

/* The first item of that name, or an empty value. */
const struct mi_value *mi_find(const struct mi_value *value, const char *name);

/* Its text, or "". */
const char *mi_text(const struct mi_value *value, const char *name);

/* Appends `text` as a quoted argument. */
void mi_quote(text_buffer *command, const char *text);
