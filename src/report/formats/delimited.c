/* tsv, csv and folded: one table, one line per row. */
#include <string.h>

#include "report/formats.h"
#include "report/formats/path_text.h"

enum {
	FLUSH_SIZE = 1 << 16
};

struct writer {
	FILE *stream;
	char separator;
	text_buffer pending, field;
	struct path_text path;
};

static void flush(struct writer *writer)
{
	fwrite(buffer_text(&writer->pending), 1, writer->pending.count, writer->stream);
	writer->pending.count = 0;
}

static void writer_finish(struct writer *writer)
{
	flush(writer);
	vector_release(&writer->pending);
	vector_release(&writer->field);
	path_text_release(&writer->path);
}

static void end_line(struct writer *writer)
{
	vector_push(&writer->pending, '\n');
	if (writer->pending.count >= FLUSH_SIZE)
		flush(writer);
}

/* Writes `digits` with a point before the last `decimals` of them, and no zeros at the end. */
static void add_decimal(text_buffer *buffer, uint64_t digits, int decimals)
{
	char text[32], *start = text + sizeof text;

	for (; decimals && digits % 10 == 0; decimals--)
		digits /= 10;
	for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
		if (decimals && place == decimals)
			*--start = '.';
		*--start = '0' + digits % 10;
	}
	buffer_add(buffer, start, text + sizeof text - start);
}

/* Whole numbers are exact and others have 12 digits. printf() would take most of the time. */
static void add_number(text_buffer *buffer, double number)
{
	int decimals = 0;
	double scale = 1;

	if (isnan(number))
		return;
	if (number < 0 || number >= 0x1p64 || (number > 0 && number < 1e-10)) {
		buffer_add_format(buffer, "%.12g", number);
		return;
	}
	for (bool whole = number == trunc(number); !whole && number * scale < 1e11; decimals++)
		scale *= 10;
	add_decimal(buffer, round(number * scale), decimals);
}

/* Quotes as RFC 4180 does. An apostrophe keeps a spreadsheet from running the cell. */
static void add_csv_text(text_buffer *buffer, const char *text)
{
	char first = text[strspn(text, " ")];
	bool formula = first && strchr("=+-@", first);
	bool quoted = formula || strpbrk(text, ",;\"");

	if (quoted)
		vector_push(buffer, '"');
	if (formula)
		vector_push(buffer, '\'');
	for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
		buffer_add(buffer, text, quote + 1 - text);
		vector_push(buffer, '"');
	}
	buffer_add_text(buffer, text);
	if (quoted)
		vector_push(buffer, '"');
}

static void add_text(struct writer *writer, const char *printable)
{
	if (writer->separator == ',')
		add_csv_text(&writer->pending, printable);
	else
		buffer_add_text(&writer->pending, printable);
}

static void add_value(struct writer *writer, const struct column *column, union value value)
{
	if (column_is_numeric(column)) {
		add_number(&writer->pending, value.number);
	} else if (column->kind == COLUMN_PATH) {
		add_text(writer, path_text_of(&writer->path, value.node));
	} else if (value.text) {
		writer->field.count = 0;
		buffer_add_printable(&writer->field, value.text);
		add_text(writer, buffer_text(&writer->field));
	}
}

/* Without `values`, the header. */
static void write_row(struct writer *writer, const struct block *table, const union value *values)
{
	bool first = true;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (column->audience == FOR_PEOPLE)
			continue;
		if (!first)
			vector_push(&writer->pending, writer->separator);
		first = false;
		if (values)
			add_value(writer, column, values[i]);
		else
			add_value(writer, &(struct column){ .kind = COLUMN_TEXT },
				  (union value){ .text = column->key });
	}
	end_line(writer);
}

static void write_table(const struct document *document, FILE *stream, char separator)
{
	scoped(writer_finish) struct writer writer = { stream, separator,
						       .path.tree = document->tree };
	const struct block *table = document_main_table(document);

	write_row(&writer, table, NULL);
	for (size_t row = 0; row < table_row_count(table); row++)
		write_row(&writer, table, table_row(table, row));
}

void write_tsv(const struct document *document, const struct output *output)
{
	write_table(document, output->stream, '\t');
}

void write_csv(const struct document *document, const struct output *output)
{
	write_table(document, output->stream, ',');
}

void write_folded(const struct document *document, const struct output *output)
{
	scoped(writer_finish) struct writer writer = { output->stream, ' ',
						       .path.tree = document->tree };
	const struct block *table = document_main_table(document);
	double scale = table->columns.items[1].kind == COLUMN_SECONDS ? 1e6 : 1;

	for (size_t row = 0; row < table_row_count(table); row++) {
		const union value *values = table_row(table, row);
		union value line[] = { values[0], { .number = 0 }, { .number = 0 } };
		for (size_t i = 1; i < MIN(table->columns.count, COUNT_OF(line)); i++)
			line[i].number = MAX(round(values[i].number * scale), 0);
		if (line[1].number > 0 || line[2].number > 0)
			write_row(&writer, table, line);
	}
}
