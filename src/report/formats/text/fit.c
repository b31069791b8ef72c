/* Making names and call paths fit a column. */
#include <string.h>

#include "model/short_name.h"
#include "report/formats/text/text.h"

#define ELLIPSIS "..."

enum {
	LEAST_START = 2
};

static size_t cell_width(text_buffer *cell)
{
	return printable_width(buffer_text(cell), cell->count);
}

static bool set_if_fits(text_buffer *cell, const char *text, size_t width)
{
	cell->count = 0;
	buffer_add_printable(cell, text);
	return cell_width(cell) <= width;
}

void fit_text(text_buffer *cell, const char *text, size_t width)
{
	if (set_if_fits(cell, text, width))
		return;
	size_t dots = MIN(strlen(ELLIPSIS), width);
	cell->count = printable_prefix(buffer_text(cell), width - dots);
	buffer_add(cell, ELLIPSIS, dots);
}

/* Names differ at both ends. The method stays whole if it can. */
static size_t ending_width(const char *text, size_t room)
{
	const char *ending = strrchr(text, ':');

	if (!ending || ending == text)
		return room / 2;
	ending -= ending[-1] == ':';
	size_t width = printable_width(ending, strlen(ending));
	return width > room / 2 && width + LEAST_START <= room ? width : room / 2;
}

static void cut_middle(text_buffer *cell, size_t width)
{
	scoped(free_pointer) char *text = text_copy(buffer_text(cell));
	size_t room = width - MIN(strlen(ELLIPSIS), width), ending = ending_width(text, room);
	size_t cut = cell_width(cell) - ending;
	const char *tail = text + printable_prefix(text, cut);

	if (printable_width(text, tail - text) < cut)
		tail = text + printable_prefix(text, cut + 1);
	cell->count = printable_prefix(text, room - ending);
	buffer_add(cell, ELLIPSIS, width - room);
	buffer_add_text(cell, tail);
}

void fit_name(text_buffer *cell, const char *name, size_t width)
{
	if (set_if_fits(cell, name, width))
		return;
	for (enum brevity brevity = BREVITY_NO_PARAMETERS; brevity <= BREVITY_TWO_SCOPES;
	     brevity++) {
		scoped(free_pointer) char *shorter = short_name(name, brevity);
		if (set_if_fits(cell, shorter, width))
			return;
	}
	cut_middle(cell, width);
}

static bool add_if_fits(text_buffer *cell, const char *before, const char *text, const char *after,
			size_t width)
{
	size_t size = cell->count;

	buffer_add_text(cell, before);
	buffer_add_printable(cell, text);
	buffer_add_text(cell, after);
	if (cell_width(cell) <= width)
		return true;
	cell->count = size;
	return false;
}

bool fit_path(text_buffer *cell, const struct tree *tree, const struct name_families *families,
	      node_id node, size_t caller_limit, size_t width)
{
	bool placed = false;

	if (node == ROOT_NODE)
		fit_text(cell, NO_CALL_PATH, width);
	for (size_t callers = 0; node != ROOT_NODE && callers <= caller_limit; callers++) {
		node_id function = node_function(tree, node);
		scoped(free_pointer) char *name = name_families_shorten(
			families, node_name(tree, function),
			callers ? width - MIN(width, cell_width(cell) + strlen(" < ")) : width);
		if (!callers)
			fit_name(cell, name, width);
		else if (!add_if_fits(cell, " < ", name, "", width))
			return callers > 1;
		/* Only the first loop or line that there is says where the path ends. */
		if (function != node && !placed && callers <= 1)
			placed = add_if_fits(cell, " (", node_name(tree, node), ")", width);
		node = node_parent(tree, function);
	}
	return true;
}
