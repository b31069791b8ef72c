/* Text for people: paragraphs wrapped to the screen, and tables between them. */
#include <ctype.h>
#include <string.h>

#include "report/formats/text/text.h"

void buffer_add_styled(text_buffer *line, const struct screen *screen, enum style style,
		       const char *text)
{
	static const char *const escapes[] = {
		[STYLE_PLAIN] = "\033[m",     [STYLE_STRONG] = "\033[1m", [STYLE_FAINT] = "\033[2m",
		[STYLE_ALERT] = "\033[1;31m", [STYLE_HOT] = "\033[1;35m",
	};
	bool styled = screen->colour && style != STYLE_PLAIN && *text;

	if (styled)
		buffer_add_text(line, escapes[style]);
	buffer_add_text(line, text);
	if (styled)
		buffer_add_text(line, escapes[STYLE_PLAIN]);
}

void buffer_add_spaces(text_buffer *line, size_t count)
{
	while (count--)
		vector_push(line, ' ');
}

void write_line(text_buffer *line, FILE *stream)
{
	while (line->count && line->items[line->count - 1] == ' ')
		line->count--;
	vector_push(line, '\n');
	fwrite(line->items, 1, line->count, stream);
	line->count = 0;
}

/* A number stays with its unit, and with a noun like "rank" before it. */
static bool may_break_at(const char *text, size_t space)
{
	static const char *const nouns[] = { "ank", "anks", "hread", "hreads" };
	const char *next = text + space + 1;

	if (text[space] != ' ' || !space)
		return false;
	if (isdigit((unsigned char)text[space - 1]) && strchr("%smunBkMG", *next) &&
	    strcspn(next, " .,;:)") <= 2)
		return false;
	for (size_t i = 0; isdigit((unsigned char)*next) && i < COUNT_OF(nouns); i++)
		if (space >= strlen(nouns[i]) &&
		    memcmp(text + space - strlen(nouns[i]), nouns[i], strlen(nouns[i])) == 0)
			return false;
	return true;
}

static size_t first_line_size(const char *text, size_t width)
{
	size_t fitting = printable_prefix(text, width), size = fitting;

	while (text[fitting] && size && !may_break_at(text, size))
		size--;
	return size ? size : fitting;
}

size_t paragraph_lines(const char *paragraph, size_t width)
{
	scoped(vector_release) text_buffer text = { 0 };
	size_t lines = 0;

	buffer_add_printable(&text, paragraph);
	for (const char *rest = buffer_text(&text); *rest; rest += strspn(rest, " "), lines++)
		rest += first_line_size(rest, MIN(width, PARAGRAPH_WIDTH - strlen("1. ")));
	return lines;
}

void write_wrapped(const struct output *output, text_buffer *line, enum style style,
		   const char *paragraph, size_t indent, size_t width)
{
	scoped(vector_release) text_buffer text = { 0 };

	buffer_add_printable(&text, paragraph);
	for (char *rest = buffer_text(&text);; buffer_add_spaces(line, indent)) {
		size_t size = first_line_size(rest, width);
		char following = rest[size];
		rest[size] = '\0';
		buffer_add_styled(line, &output->screen, style, rest);
		write_line(line, output->stream);
		rest[size] = following;
		rest += size + strspn(rest + size, " ");
		if (!*rest || !size)
			return;
	}
}

static void write_paragraph(const struct output *output, enum style style, const char *marker,
			    const char *paragraph)
{
	scoped(vector_release) text_buffer line = { 0 };

	buffer_add_styled(&line, &output->screen, STYLE_STRONG, marker);
	write_wrapped(output, &line, style, paragraph, strlen(marker),
		      MIN(output->screen.width, PARAGRAPH_WIDTH) - strlen(marker));
}

static void write_list(const struct output *output, const struct block *list)
{
	for (size_t row = 0; row < table_row_count(list); row++) {
		scoped(free_pointer) char *marker = text_format("%zu. ", row + 1);
		write_paragraph(output, STYLE_PLAIN, marker, table_row(list, row)->text);
	}
}

static void write_block(const struct document *document, const struct block *block,
			const struct output *output)
{
	static const enum style styles[] = {
		[BLOCK_TITLE] = STYLE_STRONG, [BLOCK_ALERT] = STYLE_ALERT,
		[BLOCK_NOTE] = STYLE_FAINT,   [BLOCK_TABLE] = STYLE_STRONG,
		[BLOCK_LIST] = STYLE_STRONG,
	};

	if (block->text)
		write_paragraph(output, styles[block->kind], "", block->text);
	if (block->kind == BLOCK_LIST)
		write_list(output, block);
	if (block->kind == BLOCK_TABLE)
		write_text_table(document, block, output);
}

void write_text(const struct document *document, const struct output *output)
{
	const struct block *previous = NULL;

	vector_each(item, &document->blocks) {
		const struct block *block = *item;
		if (block->kind == BLOCK_RECORD || (block->columns.count && !block->values.count))
			continue;
		if (previous && (block->kind != previous->kind || block->columns.count))
			fputc('\n', output->stream);
		write_block(document, block, output);
		previous = block;
	}
	vector_each(warning, &document->warnings)
		write_paragraph(output, STYLE_PLAIN, "Warning: ", *warning);
}
