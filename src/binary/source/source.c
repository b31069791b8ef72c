#include "binary/source/source.h"

#include <dwarf.h>

#include "binary/names.h"

/* The body of an OpenMP construct opens with its directive's line, which may have no code. */
static void place_directive(struct source *source, const struct body *body)
{
	struct unit_lines *lines = source->unit->lines;
	const struct line_row *row = line_table_find(&lines->table, body->main.start, NULL);
	size_t count = vector_count_up_to(&body->instructions, body->main.start);

	if (row && row->address == body->main.start && count)
		source->positions.items[count - 1] =
			(struct position){ .file = declarations_path(&source->declarations, lines,
								     row->first_file),
					   .line = row->first_line };
}

static void read_lines(struct source *source, const struct body *body)
{
	struct unit_lines *lines = source->unit->lines;
	const struct line_row *row = NULL;

	for (size_t i = 0; i < body->instructions.count; i++) {
		uint64_t address = body->instructions.items[i].address;
		if (row && address < row[1].address)
			source->positions.items[i] = source->positions.items[i - 1];
		else if ((row = line_table_find(&lines->table, address, row)))
			source->positions.items[i] =
				(struct position){ .file = declarations_path(&source->declarations,
									     lines, row->file),
						   .line = row->line };
	}
}

struct walk {
	struct source *source;
	const struct body *body;
	struct map numbers; /* of the inlinings, by caller, callee and call site */
};

static uint32_t inlining_of(struct walk *walk, Dwarf_Die *die, uint32_t caller)
{
	struct source *source = walk->source;
	struct declarations *declarations = &source->declarations;
	Dwarf_Attribute attribute;
	struct inlining inlining = {
		.callee = declarations_find(declarations, source->unit, die),
		.call.inlining = caller,
		.call.file = declarations_file(declarations, source->unit,
					       dwarf_attr(die, DW_AT_call_file, &attribute)),
		.call.line = attribute_number(dwarf_attr(die, DW_AT_call_line, &attribute)),
	};

	/* Clang wraps the body of a construct in a second function, which the source lacks. */
	if (inlining.callee.name && name_is_openmp_body_of_clang(inlining.callee.name))
		return caller;

	uint64_t *number = map_slot(
		&walk->numbers, (uintptr_t)inlining.callee.name,
		hash_mix(hash_mix(1, caller), map_pair(inlining.call.file, inlining.call.line)));
	if (!*number) {
		*number = source->inlinings.count;
		vector_push(&source->inlinings, inlining);
	}
	return *number;
}

/* Gives the instructions of an inlined call to it. Returns its number, or UINT32_MAX if it has
 * none. */
static uint32_t paint(struct walk *walk, Dwarf_Die *die, uint32_t caller)
{
	const struct body *body = walk->body;
	uint32_t inlining = UINT32_MAX;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		for (size_t i = start ? vector_count_up_to(&body->instructions, start - 1)
				      : SIZE_MAX;
		     i < body->instructions.count && body->instructions.items[i].address < end;
		     i++) {
			if (inlining == UINT32_MAX)
				inlining = inlining_of(walk, die, caller);
			walk->source->positions.items[i].inlining = inlining;
		}
	return inlining;
}

/* Inner calls paint over outer ones. */
static void read_inlinings(struct walk *walk, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
	Dwarf_Die die;

	if (depth > DIE_DEPTH_LIMIT || caller == UINT32_MAX)
		return;
	die_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine)
			read_inlinings(walk, &die, paint(walk, &die, caller), depth + 1);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			 tag == DW_TAG_catch_block)
			read_inlinings(walk, &die, caller, depth + 1);
	}
}

/* The symbol is the better name, unless inlined copies of the function cannot have it too. */
static struct declaration declare(struct source *source, Dwarf_Die *die, const char *symbol)
{
	struct declaration own = declarations_find(&source->declarations, source->unit, die), host;

	if (symbol && name_is_openmp_body(symbol)) {
		if (!declarations_find_host(&source->declarations, source->unit, die, &host))
			return (struct declaration){ .file = own.file, .line = own.line };
		if (name_is_anonymous_openmp_body(symbol))
			return host;
		own = host;
	}
	if (symbol && !(own.name_is_built && starts_with(symbol, "_Z")))
		own.name = NULL;
	return own;
}

void source_describe(struct source *source, const struct body *body)
{
	struct units *units = &source->declarations.units;
	Dwarf_Die function;

	source->inlinings.count = source->positions.count = 0;
	vector_extend(&source->inlinings, 1);
	vector_extend(&source->positions, body->instructions.count);
	source->unit = body->main.kind == PIECE_STUB ? NULL : units_find(units, body->main.start);
	if (!source->unit)
		return;
	read_lines(source, body);
	if (!unit_find_function(units, source->unit, body->main.start, &function))
		return;

	struct walk walk = { source, body };
	source->inlinings.items[0].callee = declare(source, &function, body->main.symbol);
	read_inlinings(&walk, &function, 0, 0);
	map_release(&walk.numbers);
	if (body->main.symbol && name_is_openmp_body(body->main.symbol))
		place_directive(source, body);
}

void source_init(struct source *source, struct image *image)
{
	*source = (struct source){ .declarations.units.image = image,
				   .texts = allocate(1, sizeof *source->texts) };
	source->texts->built_ns = image->file.mtime_ns;
}

void source_release(struct source *source)
{
	source_texts_release(source->texts);
	free(source->texts);
	declarations_release(&source->declarations);
	vector_release(&source->inlinings);
	vector_release(&source->positions);
}

uint32_t source_common_inlining(const struct source *source, uint32_t a, uint32_t b)
{
	while (a != b)
		if (a > b)
			a = source->inlinings.items[a].call.inlining;
		else
			b = source->inlinings.items[b].call.inlining;
	return a;
}

bool source_lift(const struct source *source, struct position *position, uint32_t inlining)
{
	while (position->inlining > inlining)
		*position = source->inlinings.items[position->inlining].call;
	return position->inlining == inlining;
}

bool source_forbids_step(const struct source *source, uint32_t from, uint32_t to)
{
	const struct inlining *inlinings = source->inlinings.items;
	uint32_t left = source->positions.items[from].inlining;
	uint32_t common =
		source_common_inlining(source, left, source->positions.items[to].inlining);

	for (; left != common; left = inlinings[left].call.inlining)
		if (inlinings[left].callee.never_returns)
			return true;
	return false;
}

void source_keep_earlier(const struct source *source, struct position *place,
			 struct position position)
{
	string_id home = source->inlinings.items[place->inlining].callee.file;

	if (!source_lift(source, &position, place->inlining) || !position.line)
		return;
	if (!place->line ||
	    (position.file == place->file ? position.line < place->line : position.file == home))
		*place = position;
}
