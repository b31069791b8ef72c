#include "report/formats/text/text.h"

enum {
	HAS_ELDER = 1,
	HAS_YOUNGER = 2
};

enum glyph {
	GLYPH_BLANK,
	GLYPH_THROUGH,
	GLYPH_LAST_BRANCH,
	GLYPH_BRANCH,
	GLYPH_CUT,
};

/* In ASCII and in Unicode, two columns each. */
static const char *const glyphs[][2] = {
	[GLYPH_BLANK] = { "  ", "  " },
	[GLYPH_THROUGH] = { "| ", "\u2502 " },
	[GLYPH_LAST_BRANCH] = { "` ", "\u2514 " },
	[GLYPH_BRANCH] = { "+ ", "\u251c " },
	[GLYPH_CUT] = { "..", ".." },
};

void guides_init(struct guides *guides, const struct block *table, size_t depth_column)
{
	scoped(vector_release) VECTOR(size_t) ancestors = { 0 };

	guides->shapes = allocate(table_row_count(table), 1);
	for (size_t row = 0; row < table_row_count(table); row++) {
		size_t depth = table_row(table, row)[depth_column].number;
		if (depth < ancestors.count) {
			guides->shapes[ancestors.items[depth]] |= HAS_YOUNGER;
			guides->shapes[row] |= HAS_ELDER;
			ancestors.count = depth;
		}
		vector_push(&ancestors, row);
		guides->greatest_depth = MAX(guides->greatest_depth, depth);
	}
}

void guides_release(struct guides *guides)
{
	free(guides->shapes);
	vector_release(&guides->open);
}

size_t guides_draw(struct guides *guides, text_buffer *line, size_t row, size_t depth, size_t width)
{
	bool branches = depth == 1 || (depth && (guides->shapes[row] || !guides->compact));

	while (guides->open.count && guides->open.items[guides->open.count - 1].depth >= depth)
		guides->open.count--;
	if (branches)
		vector_push(&guides->open,
			    (struct guide){ depth, guides->shapes[row] & HAS_YOUNGER });

	size_t count = guides->open.count, first = count - MIN(count, width / 2);
	for (size_t i = first; i < count; i++) {
		enum glyph glyph = guides->open.items[i].continues ? GLYPH_THROUGH : GLYPH_BLANK;
		if (branches && i + 1 == count)
			glyph += GLYPH_LAST_BRANCH;
		buffer_add_text(line,
				glyphs[first && i == first ? GLYPH_CUT : glyph][guides->unicode]);
	}
	return 2 * (count - first);
}
