#include "report/views/grid.h"

#include <string.h>

enum {
	NUMBER_WIDTH = 9,
	LABEL_WIDTH = 9,
	ROW_LIMIT = 64
};

static const char shades[] = " .:-=+*#%@";

/* A large grid is drawn in blocks, each with its largest value, so that no peak gets lost. */
struct picture {
	uint64_t block_rows, block_columns;
	size_t rows, columns;
	double *values;
};

static void picture_release(struct picture *picture)
{
	free(picture->values);
}

static struct picture paint(const struct grid *grid, const grid_values *values, size_t column_limit)
{
	struct picture picture = { howmany(grid->rows, ROW_LIMIT),
				   howmany(grid->columns, MIN(column_limit, ROW_LIMIT)) };

	picture.rows = howmany(grid->rows, picture.block_rows);
	picture.columns = howmany(grid->columns, picture.block_columns);
	picture.values = allocate(picture.rows * picture.columns, sizeof(double));
	vector_each(value, values) {
		if (value->row >= grid->rows || value->column >= grid->columns)
			continue;
		double *block = &picture.values[value->row / picture.block_rows * picture.columns +
						value->column / picture.block_columns];
		*block = MAX(*block, value->value);
	}
	return picture;
}

static void add_numbers(struct report *report, struct block *table, const struct picture *picture,
			enum column_kind kind)
{
	for (size_t column = 0; column < picture->columns; column++)
		table_column(table,
			     (struct column){ document_format(&report->document, "%zu", column),
					      .kind = kind });
	for (size_t row = 0; row < picture->rows; row++) {
		table_number(table, row * picture->block_rows);
		for (size_t column = 0; column < picture->columns; column++)
			table_number(table, picture->values[row * picture->columns + column]);
	}
}

static void add_shades(struct report *report, struct block *table, const struct picture *picture,
		       const struct grid *grid)
{
	double darkest = grid->darkest;

	for (size_t i = 0; i < picture->rows * picture->columns; i++)
		darkest = MAX(darkest, picture->values[i]);
	table_column(table, (struct column){ document_format(&report->document, "0 to %ju",
							     (uintmax_t)grid->columns - 1),
					     .kind = COLUMN_TEXT });
	for (size_t row = 0; row < picture->rows; row++) {
		char *line = allocate(picture->columns + 1, 1);
		for (size_t column = 0; column < picture->columns; column++) {
			double value = picture->values[row * picture->columns + column];
			line[column] = shades[value > 0 ? (size_t)ceil(value / darkest *
								       (strlen(shades) - 1))
							: 0];
		}
		table_number(table, row * picture->block_rows);
		table_text(table, document_keep(&report->document, line));
	}
	document_say(&report->document, BLOCK_NOTE, "The shades %s rise to %s.", shades + 1,
		     number_text(grid->kind, darkest).text);
}

void grid_draw(struct report *report, const struct grid *grid, const grid_values *values)
{
	size_t room = report->width - LABEL_WIDTH;
	scoped(picture_release) struct picture picture = paint(grid, values, room);
	struct block *table = document_table(&report->document, BLOCK_TABLE, NULL, grid->heading);

	table_column(table, (struct column){ "", .kind = COLUMN_NUMBER });
	if (picture.block_columns == 1 && picture.columns * NUMBER_WIDTH <= room)
		add_numbers(report, table, &picture, grid->kind);
	else
		add_shades(report, table, &picture, grid);
	if (picture.block_rows * picture.block_columns > 1)
		document_say(&report->document, BLOCK_NOTE,
			     "Each entry is the largest in a block of %ju x %ju.",
			     (uintmax_t)picture.block_rows, (uintmax_t)picture.block_columns);
}
