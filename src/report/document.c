#include "report/document.h"

#include <stdio.h>

void document_release(struct document *document)
{
	vector_each(block, &document->blocks) {
		vector_release(&(*block)->columns);
		vector_release(&(*block)->values);
		free(*block);
	}
	vector_release(&document->blocks);
	text_list_release(&document->texts);
	vector_release(&document->warnings);
}

const char *document_keep(struct document *document, char *allocated)
{
	return vector_push(&document->texts, allocated);
}

const char *document_format(struct document *document, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return document_keep(document, text);
}

struct block *document_table(struct document *document, enum block_kind kind, const char *key,
			     const char *heading)
{
	struct block *block = allocate(1, sizeof *block);

	*block = (struct block){ .kind = kind, .key = key, .text = heading };
	return vector_push(&document->blocks, block);
}

void document_say(struct document *document, enum block_kind kind, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	document_table(document, kind, NULL, document_keep(document, text));
}

const struct block *document_main_table(const struct document *document)
{
	vector_each(block, &document->blocks)
		if ((*block)->key && (*block)->kind != BLOCK_RECORD)
			return *block;
	return NULL;
}

void table_column(struct block *table, struct column column)
{
	vector_push(&table->columns, column);
}

void table_columns(struct block *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_column(table, columns[i]);
}

enum column_kind column_kind_of(enum metric_unit unit)
{
	if (unit == UNIT_COUNT)
		return COLUMN_COUNT;
	return unit == UNIT_BYTES ? COLUMN_BYTES : COLUMN_SECONDS;
}

void record_number(struct block *record, const char *key, enum column_kind kind, double number)
{
	table_column(record, (struct column){ key, .kind = kind });
	table_number(record, number);
}

void record_text(struct block *record, const char *key, const char *text)
{
	table_column(record, (struct column){ key, .kind = COLUMN_TEXT });
	table_text(record, text);
}

struct amount number_text(enum column_kind kind, double number)
{
	struct amount amount = { "" };

	if (isnan(number))
		return amount;
	if (kind == COLUMN_REAL)
		return real_text(number);
	if (number == 0 && kind != COLUMN_NUMBER && kind != COLUMN_RATIO)
		return (struct amount){ "-" };
	if (kind == COLUMN_SECONDS)
		return seconds_text(number);
	if (kind == COLUMN_BYTES)
		return bytes_text(number);
	if (kind == COLUMN_COUNT)
		return count_text(number);
	if (kind == COLUMN_SHARE && number > 0 && number < 0.0005)
		return percent_text(number);
	if (kind == COLUMN_SHARE)
		snprintf(amount.text, sizeof amount.text, "%.1f %%", 100 * number);
	else if (kind == COLUMN_NUMBER && fabs(number) < 1e9 && number == (int)number)
		snprintf(amount.text, sizeof amount.text, "%d", (int)number); /* far quicker */
	else
		snprintf(amount.text, sizeof amount.text, kind == COLUMN_RATIO ? "%.2f" : "%.10g",
			 number);
	return amount;
}
