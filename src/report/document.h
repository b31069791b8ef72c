/* What a view has to say, apart from how it is written: a list of paragraphs and tables. */
#pragma once

#include <math.h>

#include "base/amounts.h"
#include "base/text_list.h"
#include "model/result.h"

enum column_kind {
	/* Numbers. NAN is a blank. */
	COLUMN_SECONDS,
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_SHARE, /* of 1; people read it in percent */
	COLUMN_RATIO,
	COLUMN_REAL,   /* of any size, as derived metrics are */
	COLUMN_NUMBER, /* a rank, a line, a value of any unit: never rounded */
	COLUMN_DEPTH,  /* of the row in a tree; people see it as the indentation of the next column
			*/

	/* Texts. NULL is a blank. */
	COLUMN_TEXT,
	COLUMN_PROSE, /* the last column; it wraps where others are cut */
	COLUMN_GROUP, /* people see it as a heading wherever it changes */
	COLUMN_NAME,  /* holds names of code, which may be shortened for people */
	COLUMN_PATH,  /* a node of the document's tree */
};

enum audience {
	FOR_ALL,
	FOR_WIDE_SCREENS, /* and scripts; a narrow screen drops the last such column first */
	FOR_PEOPLE,
	FOR_SCRIPTS,
};

struct column {
	const char *key;   /* for scripts */
	const char *title; /* for people; NULL for the key */
	enum column_kind kind;
	enum audience audience;
	bool shows_sign; /* people see a plus before a positive number */
};

union value {
	double number;
	const char *text;
	node_id node;
};

enum block_kind {
	BLOCK_TITLE,
	BLOCK_ALERT,
	BLOCK_PARAGRAPH,
	BLOCK_NOTE,
	/* Only these reach scripts. */
	BLOCK_TABLE,
	BLOCK_LIST,   /* a table of which people get the first column, as numbered paragraphs */
	BLOCK_RECORD, /* a table of one row that is hidden from people, and an object in JSON */
};

struct block {
	enum block_kind kind;
	const char *text; /* a paragraph, or the heading of a table; may be NULL */
	const char *key;  /* of a table, for scripts; NULL hides it from them */
	VECTOR(struct column) columns;
	VECTOR(union value) values; /* row by row */
};

/* Texts are borrowed, unless they come from document_format() or document_keep(). */
struct document {
	const struct tree *tree;
	VECTOR(struct block *) blocks;
	text_list texts;
	VECTOR(const char *) warnings;
};

void document_release(struct document *document);

const char *document_keep(struct document *document, char *allocated);
PRINTF_LIKE(2, 3) const char *document_format(struct document *document, const char *format, ...);
PRINTF_LIKE(3, 4)
void document_say(struct document *document, enum block_kind kind, const char *format, ...);

/* Formats that hold a single table take the first with a key that is no record. */
struct block *document_table(struct document *document, enum block_kind kind, const char *key,
			     const char *heading);
const struct block *document_main_table(const struct document *document);

/* Add all columns first, then the values in reading order. */
void table_column(struct block *table, struct column column);
void table_columns(struct block *table, const struct column *columns, size_t count);

static inline void table_number(struct block *table, double number)
{
	vector_push(&table->values, (union value){ .number = number });
}

static inline void table_text(struct block *table, const char *text)
{
	vector_push(&table->values, (union value){ .text = text });
}

static inline void table_path(struct block *table, node_id node)
{
	vector_push(&table->values, (union value){ .node = node });
}

/* A record takes each column together with its value. */
void record_number(struct block *record, const char *key, enum column_kind kind, double number);
void record_text(struct block *record, const char *key, const char *text);

static inline size_t table_row_count(const struct block *table)
{
	return table->columns.count ? table->values.count / table->columns.count : 0;
}

static inline const union value *table_row(const struct block *table, size_t row)
{
	return &table->values.items[row * table->columns.count];
}

static inline bool column_is_numeric(const struct column *column)
{
	return column->kind < COLUMN_TEXT;
}

enum column_kind column_kind_of(enum metric_unit unit);

/* A number of that kind, as people read it. */
struct amount number_text(enum column_kind kind, double number);
