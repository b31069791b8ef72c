#include "report/document.h"

void document_release(struct document *document)
{
	vector_each(block, &document->blocks) {
		vector_release(&(*block)->columns);
		vector_release(&(*block)->values);
		free(*block);
	}
	vector_each(text, &document->texts)
		free(*text);
	vector_release(&document->blocks);
	vector_release(&document->texts);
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
		if ((*block)->key)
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
