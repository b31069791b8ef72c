/* Values in rows and columns, for people: as numbers if those fit, else as shades. */
#pragma once

#include "base/text_buffer.h"
#include "report/view.h"

struct grid {
	const char *heading;
	uint64_t rows, columns;
	enum column_kind kind;
	double darkest; /* the value of the darkest shade; 0 for the largest there is */
};

struct grid_value {
	uint32_t row, column;
	double value;
};

typedef VECTOR(struct grid_value) grid_values;

void grid_draw(struct report *report, const struct grid *grid, const grid_values *values);
