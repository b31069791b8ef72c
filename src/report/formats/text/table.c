/* A table laid out for the width of the screen. Numbers keep their digits; texts give way. */
#include <string.h>

#include "base/amounts.h"
#include "report/formats/text/text.h"

enum {
	GAP = 2,
	CALLER_LIMIT = 4,
	COMFORTABLE_WIDTH = 36, /* columns for wide screens go before a text gets narrower */
	PATH_WIDTH = 60,	/* likewise, if a call path needs this much to say where it ends */
	MINOR_WIDTH = 28, /* a second column of names gives way down to this before the first */
	LEAST_WIDTH = 8,
	/* Texts are fitted row by row anyway, so a long table is measured by its top. */
	MEASURED_TEXTS = 2000,
};

#define HOT_SHARE 0.1

struct slot {
	const struct column *column;
	size_t width;
	size_t comfortable; /* width */
	bool cut;	    /* narrower than its widest text */
	bool is_minor;
	bool indented; /* by the tree's guides */
};

struct layout {
	const struct tree *tree;
	const struct block *table;
	const struct output *output;
	VECTOR(struct slot) slots;
	const struct column *group, *depth;
	struct name_families families;
	struct guides guides;
	size_t guide_width;
	text_buffer cell, line;
};

static void layout_release(struct layout *layout)
{
	vector_release(&layout->slots);
	name_families_release(&layout->families);
	guides_release(&layout->guides);
	vector_release(&layout->cell);
	vector_release(&layout->line);
}

static const char *title_of(const struct column *column)
{
	return column->title ? column->title : column->key;
}

static union value value_in(const struct layout *layout, size_t row, const struct column *column)
{
	return table_row(layout->table, row)[column - layout->table->columns.items];
}

/* Fills layout->cell and returns its width. Only a number can be wider than `width`. */
static size_t make_cell(struct layout *layout, const struct slot *slot, union value value,
			size_t width)
{
	const struct column *column = slot->column;
	text_buffer *cell = &layout->cell;

	cell->count = 0;
	if (column_is_numeric(column)) {
		if (column->shows_sign && value.number > 0)
			vector_push(cell, '+');
		buffer_add_text(cell, number_text(column->kind, value.number).text);
	} else if (column->kind == COLUMN_PATH) {
		fit_path(cell, layout->tree, &layout->families, value.node, CALLER_LIMIT, width);
	} else if (value.text && column->kind == COLUMN_NAME) {
		/* If one name must lose its namespace, all do, so that they read alike. */
		const char *full = name_families_full(&layout->families, value.text);
		scoped(free_pointer) char *shorter = NULL;
		if (slot->cut || printable_width(full, strlen(full)) > width)
			shorter = name_families_shorten(&layout->families, value.text, width);
		fit_name(cell, shorter ?: full, width);
	} else if (value.text) {
		fit_text(cell, value.text, width);
	}
	return printable_width(buffer_text(cell), cell->count);
}

/* 0 if the column is all blanks. */
static size_t natural_width(struct layout *layout, const struct slot *slot)
{
	size_t rows = table_row_count(layout->table), widest = 0;
	size_t screen_width = layout->output->screen.width;

	if (!column_is_numeric(slot->column) && rows > MEASURED_TEXTS) {
		rows = MEASURED_TEXTS;
		widest = LEAST_WIDTH;
	}
	for (size_t row = 0; row < rows; row++) {
		size_t width =
			make_cell(layout, slot, value_in(layout, row, slot->column), screen_width);
		if (slot->indented)
			width += 2 * value_in(layout, row, layout->depth).number;
		widest = MAX(widest, width);
	}
	return widest ? MAX(MIN(widest, screen_width), strlen(title_of(slot->column))) : 0;
}

/* Rows of one function differ only by their loops, so those must have room. */
static size_t comfortable_width(struct layout *layout, const struct column *column)
{
	size_t widest = COMFORTABLE_WIDTH,
	       rows = MIN(table_row_count(layout->table), MEASURED_TEXTS);

	for (size_t row = 0; column->kind == COLUMN_PATH && row < rows; row++) {
		fit_path(&layout->cell, layout->tree, &layout->families,
			 value_in(layout, row, column).node, 0, PATH_WIDTH);
		widest = MAX(widest, layout->cell.count);
	}
	return widest;
}

static void note_path(struct layout *layout, node_id node)
{
	for (size_t callers = 0; node != ROOT_NODE && callers <= CALLER_LIMIT; callers++) {
		node_id function = node_function(layout->tree, node);
		name_families_add(&layout->families, node_name(layout->tree, function));
		node = node_parent(layout->tree, function);
	}
}

static void note_names(struct layout *layout)
{
	vector_each(column, &layout->table->columns)
		for (size_t row = 0; row < table_row_count(layout->table); row++) {
			union value value = value_in(layout, row, column);
			if (column->kind == COLUMN_NAME && value.text)
				name_families_add(&layout->families, value.text);
			else if (column->kind == COLUMN_PATH)
				note_path(layout, value.node);
		}
}

static void measure(struct layout *layout)
{
	const struct block *table = layout->table;
	bool has_names = false;

	vector_each(column, &table->columns) {
		if (column->kind == COLUMN_GROUP) {
			layout->group = column;
		} else if (column->kind == COLUMN_DEPTH) {
			layout->depth = column;
			guides_init(&layout->guides, table, column - table->columns.items);
		} else if (column->audience != FOR_SCRIPTS) {
			struct slot slot = { column, .indented = layout->depth &&
								 layout->depth + 1 == column };
			slot.width = natural_width(layout, &slot);
			slot.comfortable = comfortable_width(layout, column);
			slot.is_minor = column->kind == COLUMN_NAME && has_names;
			has_names |= column->kind == COLUMN_NAME;
			if (slot.width)
				vector_push(&layout->slots, slot);
		}
	}
}

/* The width of a column if texts are cut to `limit`, or each to its comfortable width if that is 0.
 */
static size_t cut_width(const struct slot *slot, size_t limit)
{
	if (column_is_numeric(slot->column))
		return slot->width;
	if (!limit)
		return MIN(slot->width, slot->comfortable);
	return MIN(slot->width, slot->is_minor ? MIN(limit, MINOR_WIDTH) : limit);
}

static size_t width_with_texts_cut(const struct layout *layout, size_t limit)
{
	size_t width = 0;

	vector_each(slot, &layout->slots)
		width += (width ? GAP : 0) + cut_width(slot, limit);
	return width;
}

static bool drop_last(struct layout *layout, bool even_if_wanted)
{
	for (size_t i = layout->slots.count; i--;) {
		struct slot *slot = &layout->slots.items[i];
		if (even_if_wanted ? column_is_numeric(slot->column)
				   : slot->column->audience == FOR_WIDE_SCREENS) {
			memmove(slot, slot + 1, (--layout->slots.count - i) * sizeof *slot);
			return true;
		}
	}
	return false;
}

static void fit_to_screen(struct layout *layout)
{
	size_t room = layout->output->screen.width, limit = room;

	while (width_with_texts_cut(layout, 0) > room && drop_last(layout, false))
		;
	while (width_with_texts_cut(layout, LEAST_WIDTH) > room && drop_last(layout, true))
		;
	while (limit > 1 && width_with_texts_cut(layout, limit) > room)
		limit--;

	size_t spare = room - MIN(width_with_texts_cut(layout, limit), room);
	vector_each(slot, &layout->slots) {
		size_t fair = cut_width(slot, limit) + (slot->is_minor ? spare : 0);
		slot->cut = slot->width > fair;
		if (slot->cut)
			slot->width = fair;
		if (slot->indented) {
			layout->guide_width = slot->cut ? limit / 2 : slot->width;
			layout->guides.compact =
				slot->cut && 2 * layout->guides.greatest_depth > limit / 3;
		}
	}
}

static void add_cell(struct layout *layout, const struct slot *slot, enum style style, size_t used)
{
	size_t padding = slot->width - MIN(used, slot->width);
	bool right_aligned = column_is_numeric(slot->column);

	buffer_add_spaces(&layout->line, right_aligned ? padding : 0);
	buffer_add_styled(&layout->line, &layout->output->screen, style,
			  buffer_text(&layout->cell));
	buffer_add_spaces(&layout->line, GAP + (right_aligned ? 0 : padding));
}

static void write_titles(struct layout *layout)
{
	vector_each(slot, &layout->slots) {
		fit_text(&layout->cell, title_of(slot->column), slot->width);
		add_cell(layout, slot, STYLE_FAINT, layout->cell.count);
	}
	write_line(&layout->line, layout->output->stream);
}

/* Only the last column wraps. A call like MPI_Send says little without its caller. */
static const char *text_to_wrap(struct layout *layout, const struct slot *slot, union value value)
{
	if (slot->column->kind == COLUMN_PROSE)
		return value.text;
	if (slot->column->kind != COLUMN_PATH ||
	    slot + 1 < layout->slots.items + layout->slots.count ||
	    !node_frame(layout->tree, value.node)->paradigm ||
	    fit_path(&layout->cell, layout->tree, &layout->families, value.node, 1, slot->width))
		return NULL;
	fit_path(&layout->cell, layout->tree, &layout->families, value.node, 1, 2 * slot->width);
	return buffer_text(&layout->cell);
}

static void write_row(struct layout *layout, size_t row)
{
	size_t indent = 0;

	vector_each(slot, &layout->slots) {
		union value value = value_in(layout, row, slot->column);
		const char *long_text = text_to_wrap(layout, slot, value);
		if (long_text) {
			write_wrapped(layout->output, &layout->line, STYLE_PLAIN, long_text, indent,
				      slot->width);
			return;
		}
		indent += slot->width + GAP;
		size_t used = slot->indented
				      ? guides_draw(&layout->guides, &layout->line, row,
						    value_in(layout, row, layout->depth).number,
						    layout->guide_width)
				      : 0;
		bool hot = slot->column->kind == COLUMN_SHARE && value.number >= HOT_SHARE;
		used += make_cell(layout, slot, value, slot->width - used);
		add_cell(layout, slot, hot ? STYLE_HOT : STYLE_PLAIN, used);
	}
	write_line(&layout->line, layout->output->stream);
}

static void write_group_heading(struct layout *layout, size_t row)
{
	const char *heading = value_in(layout, row, layout->group).text;

	if (row && strcmp(heading, value_in(layout, row - 1, layout->group).text) == 0)
		return;
	if (row)
		write_line(&layout->line, layout->output->stream);
	fit_name(&layout->cell, heading, layout->output->screen.width);
	buffer_add_styled(&layout->line, &layout->output->screen, STYLE_STRONG,
			  buffer_text(&layout->cell));
	write_line(&layout->line, layout->output->stream);
	write_titles(layout);
}

void write_text_table(const struct document *document, const struct block *table,
		      const struct output *output)
{
	scoped(layout_release) struct layout layout = { document->tree, table, output,
							.guides.unicode = output->screen.unicode };

	note_names(&layout);
	measure(&layout);
	fit_to_screen(&layout);
	if (!layout.group)
		write_titles(&layout);
	for (size_t row = 0; row < table_row_count(table); row++) {
		if (layout.group)
			write_group_heading(&layout, row);
		write_row(&layout, row);
	}
}
