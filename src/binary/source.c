#include "binary/source.h"

#include <dwarf.h>

#include "binary/names.h"

enum {
	/* libdw never frees a line table, so it is started afresh after this many rows. */
	ROW_BUDGET = 2 << 20
};

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static size_t rows_up_to(Dwarf_Lines *rows, size_t count, uint64_t address)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (row_address(rows, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct position row_position(struct source *source, Dwarf_Line *row)
{
	bool ends_sequence = true;
	int line = 0;

	if (dwarf_lineendsequence(row, &ends_sequence) || ends_sequence || dwarf_lineno(row, &line))
		return (struct position){ 0 };
	return (struct position){ .file = declarations_path(&source->declarations,
							    &source->unit->skeleton,
							    dwarf_linesrc(row, NULL, NULL)),
				  .line = line };
}

static void read_lines(struct source *source, const struct body *body)
{
	struct position position = { 0 };
	uint64_t valid_until = 0;
	size_t count, passed = 0;
	Dwarf_Lines *rows;

	if (dwarf_getsrclines(&source->unit->skeleton, &rows, &count))
		return;
	for (size_t i = 0; i < body->instructions.count; i++) {
		const struct instruction *instruction = &body->instructions.items[i];
		if (!i || instruction[-1].address + instruction[-1].size != instruction->address)
			passed = rows_up_to(rows, count, instruction->address);
		if (instruction->address >= valid_until) {
			while (passed < count && row_address(rows, passed) <= instruction->address)
				passed++;
			valid_until = passed < count ? row_address(rows, passed) : UINT64_MAX;
			if (passed)
				position = row_position(source, dwarf_onesrcline(rows, passed - 1));
		}
		source->positions.items[i] = position;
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
		.call.file = declarations_file(declarations,
					       dwarf_attr(die, DW_AT_call_file, &attribute)),
		.call.line = attribute_number(dwarf_attr(die, DW_AT_call_line, &attribute)),
	};

	/* Clang wraps the body of a construct in a second function, which the source lacks. */
	if (name_is_anonymous_openmp_body(source_text(source, inlining.callee.name)))
		return caller;

	uint64_t *number = map_slot(&walk->numbers, map_pair(caller, inlining.callee.name),
				    map_pair(inlining.call.file, inlining.call.line));
	if (!*number) {
		*number = source->inlinings.count;
		vector_push(&source->inlinings, inlining);
	}
	return *number;
}

static void paint(struct walk *walk, Dwarf_Die *die, uint32_t inlining)
{
	const struct body *body = walk->body;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		for (size_t i = start ? vector_count_up_to(&body->instructions, start - 1)
				      : SIZE_MAX;
		     i < body->instructions.count && body->instructions.items[i].address < end; i++)
			walk->source->positions.items[i].inlining = inlining;
}

/* Inner calls paint over outer ones. */
static void read_inlinings(struct walk *walk, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
	Dwarf_Die die;

	if (depth > DIE_DEPTH_LIMIT)
		return;
	die_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine) {
			uint32_t inlining = inlining_of(walk, &die, caller);
			paint(walk, &die, inlining);
			read_inlinings(walk, &die, inlining, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
			   tag == DW_TAG_catch_block) {
			read_inlinings(walk, &die, caller, depth + 1);
		}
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
		own.name = 0;
	return own;
}

static void keep_to_budget(struct source *source)
{
	if (source->rows_read < ROW_BUDGET)
		return;
	declarations_release(&source->declarations);
	units_release(&source->units);
	source->rows_read = 0;
}

void source_describe(struct source *source, const struct body *body)
{
	size_t units_before = source->units.known.count, row_count;
	Dwarf_Lines *rows;
	Dwarf_Die function;

	keep_to_budget(source);
	source->inlinings.count = source->positions.count = 0;
	vector_extend(&source->inlinings, 1);
	vector_extend(&source->positions, body->instructions.count);
	source->unit =
		body->main.kind == PIECE_STUB ? NULL : units_find(&source->units, body->main.start);
	if (!source->unit)
		return;
	if (source->units.known.count != units_before &&
	    !dwarf_getsrclines(&source->unit->skeleton, &rows, &row_count))
		source->rows_read += row_count;
	read_lines(source, body);
	if (!unit_find_function(&source->units, source->unit, body->main.start, &function))
		return;

	struct walk walk = { source, body };
	source->inlinings.items[0].callee = declare(source, &function, body->main.symbol);
	read_inlinings(&walk, &function, 0, 0);
	map_release(&walk.numbers);
}

void source_release(struct source *source)
{
	declarations_release(&source->declarations);
	units_release(&source->units);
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
