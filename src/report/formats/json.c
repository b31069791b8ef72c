/* One object with a member per table. Rows are written one at a time, as there may be millions. */
#include <jansson.h>

#include "report/formats.h"
#include "report/formats/path_text.h"

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

struct writer {
	FILE *stream;
	text_buffer text;
	struct path_text path;
};

static void writer_release(struct writer *writer)
{
	vector_release(&writer->text);
	path_text_release(&writer->path);
}

static json_t *text_value(struct writer *writer, const char *text)
{
	if (!text)
		return json_null();
	writer->text.count = 0;
	buffer_add_printable(&writer->text, text);
	return json_string_nocheck(buffer_text(&writer->text));
}

/* In a table the root is a row like any other. A finding simply has no such path. */
static json_t *path_value(struct writer *writer, const struct block *table, node_id node)
{
	if (node == ROOT_NODE && table->kind == BLOCK_LIST)
		return json_null();
	return json_string_nocheck(path_text_of(&writer->path, node));
}

static json_t *number_value(const struct column *column, double number)
{
	bool is_real = column->kind == COLUMN_SECONDS || column->kind == COLUMN_SHARE;

	if (!isfinite(number))
		return json_null();
	if (!is_real && number == trunc(number) && fabs(number) < 0x1p63)
		return json_integer(number);
	return json_real(number);
}

static void dump(struct writer *writer, const json_t *value)
{
	size_t size;

	vector_reserve(&writer->text, 1);
	while ((size = json_dumpb(value, writer->text.items, writer->text.capacity, DUMP_FLAGS)) >
	       writer->text.capacity)
		vector_reserve(&writer->text, size);
	fwrite(writer->text.items, 1, size, writer->stream);
}

static void write_row(struct writer *writer, json_t *object, const struct block *table, size_t row)
{
	const union value *value = table_row(table, row);

	vector_each(column, &table->columns) {
		if (column->audience != FOR_PEOPLE)
			json_object_set_new_nocheck(object, column->key,
						    column_is_numeric(column)
							    ? number_value(column, value->number)
						    : column->kind == COLUMN_PATH
							    ? path_value(writer, table, value->node)
							    : text_value(writer, value->text));
		value++;
	}
	dump(writer, object);
}

static void write_table(struct writer *writer, const struct block *table)
{
	json_auto_t *object = json_object();
	size_t rows = table_row_count(table);

	fprintf(writer->stream, " \"%s\": ", table->key);
	if (table->kind == BLOCK_RECORD) {
		write_row(writer, object, table, 0);
		fputs(",\n", writer->stream);
		return;
	}
	fputc('[', writer->stream);
	for (size_t row = 0; row < rows; row++) {
		fputs(row ? ",\n  " : "\n  ", writer->stream);
		write_row(writer, object, table, row);
	}
	fputs(rows ? "\n ],\n" : "],\n", writer->stream);
}

void write_json(const struct document *document, const struct output *output)
{
	scoped(writer_release) struct writer writer = { output->stream,
							.path.tree = document->tree };
	json_auto_t *warnings = json_array();

	fputs("{\n", writer.stream);
	vector_each(block, &document->blocks)
		if ((*block)->key)
			write_table(&writer, *block);
	vector_each(warning, &document->warnings)
		json_array_append_new(warnings, text_value(&writer, *warning));
	fputs(" \"warnings\": ", writer.stream);
	dump(&writer, warnings);
	fputs("\n}\n", writer.stream);
}
