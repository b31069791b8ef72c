/* The tables of a result, described once for whatever treats them all alike. */
#pragma once

#include "model/result.h"

/* What a field must be for a result to be safe to read. Other fields may hold anything. */
enum field_kind {
	FIELD_END,
	FIELD_STRING,
	FIELD_FRAME,
	FIELD_NODE,
	FIELD_LOCATION,
	FIELD_METRIC,
	FIELD_METRIC_OR_NONE,
	FIELD_REAL, /* a double that sums cannot overflow */
};

struct table_field {
	enum field_kind kind;
	size_t offset;
};

enum {
	TABLE_NAME_SIZE = 16,
	TABLE_FIELD_LIMIT = 16
};

struct result_table {
	char name[TABLE_NAME_SIZE]; /* of its section in a stored result */
	size_t offset;		    /* of its VECTOR in struct result */
	size_t row_size;
	struct table_field fields[TABLE_FIELD_LIMIT];
	bool single_row; /* a plain struct stands at `offset` */
};

/* Ends in a row without a name. */
extern const struct result_table result_tables[];

struct table_rows {
	uint8_t *bytes;
	size_t count;
};

struct table_rows table_rows(const struct result *result, const struct result_table *table);

/* Replaces a table's rows by `count` of zeros. A single row is kept. */
struct table_rows table_reset(struct result *result, const struct result_table *table,
			      size_t count);
