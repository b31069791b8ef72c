/*
 * Loops of the graph that come to one place are copies (vectorised, remainder, unswitched) and are
 * merged. Iterations that were peeled off are in no loop of the graph, and are recognised by their
 * lines.
 */
#include "binary/source/nest.h"

#include "binary/source/places.h"

struct finder {
	struct nest *nest;
	const struct machine_function *machine;
	const struct source *source;
	uint32_t *merged;	/* for each loop of the graph, its source loop */
	struct map by_position; /* -> source loop */
	struct map line_owners; /* position -> source loop, and whether it calls there */
};

static bool is_within(const struct nest *nest, uint32_t inner, uint32_t outer)
{
	while (inner != outer && inner != NO_LOOP)
		inner = nest->loops.items[inner].parent;
	return inner == outer;
}

static uint32_t merge(struct finder *finder, const struct loop *loop, struct position position)
{
	const struct machine_function *machine = finder->machine;
	struct nest *nest = finder->nest;
	uint32_t parent = finder->merged[loop->parent];
	uint64_t address =
		machine->body.instructions.items[machine->cfg.blocks.items[loop->header].first]
			.address;
	uint64_t unplaced = 0;
	uint64_t *number =
		position.line ? position_slot(&finder->by_position, position) : &unplaced;

	if (!*number) {
		*number = nest->loops.count;
		vector_push(&nest->loops, (struct source_loop){ position, address, parent });
	}

	/* A copy in a peeled iteration has lost a loop around it, so the deepest one decides. */
	struct source_loop *merged = &nest->loops.items[*number];
	if (is_within(nest, parent, merged->parent) && !is_within(nest, parent, *number))
		merged->parent = parent;
	merged->address = MIN(merged->address, address);
	return *number;
}

enum {
	OWNER_CALLS = 1
};

static void claim_line(struct finder *finder, uint32_t loop, uint32_t at)
{
	struct position place = finder->nest->loops.items[loop].position;
	struct position position = finder->source->positions.items[at];

	if (!place.line || !source_lift(finder->source, &position, place.inlining) ||
	    position.file != place.file || position.line < place.line)
		return;

	uint64_t *owner = position_slot(&finder->line_owners, position);
	if (*owner >> 32 != loop && is_within(finder->nest, loop, *owner >> 32))
		*owner = map_pair(loop, 0);
	if (*owner >> 32 == loop &&
	    instruction_calls(&finder->machine->body.instructions.items[at]))
		*owner |= OWNER_CALLS;
}

static void assign_block(struct finder *finder, const struct block *block, uint32_t loop)
{
	for (uint32_t at = block->first; at <= block->last; at++) {
		finder->nest->innermost.items[at] = loop;
		claim_line(finder, loop, at);
	}
}

/*
 * The deeper loop that owns the line of an instruction, if any. A call may stand for any amount
 * of time, so it only moves to a loop that has a call on that line too.
 */
static uint32_t adopter(const struct finder *finder, uint32_t at)
{
	uint32_t current = finder->nest->innermost.items[at];
	bool calls = instruction_calls(&finder->machine->body.instructions.items[at]);

	for (struct position position = finder->source->positions.items[at];;
	     position = finder->source->inlinings.items[position.inlining].call) {
		const uint64_t *owner = position_find(&finder->line_owners, position);
		if (owner && is_within(finder->nest, *owner >> 32, current) &&
		    (!calls || (*owner & OWNER_CALLS)))
			return *owner >> 32;
		if (!position.inlining)
			return current;
	}
}

/* What one loop of the graph computes, inner loops aside. Packed numbers are counted as doubles. */
struct arithmetic {
	uint32_t packed, scalar;
	uint16_t widest_bits;
};

static void add_arithmetic(struct arithmetic *sum, const struct finder *finder,
			   const struct block *block, uint32_t source_loop)
{
	const struct machine_function *machine = finder->machine;

	for (uint32_t at = block->first; at <= block->last; at++) {
		const struct instruction *instruction = &machine->body.instructions.items[at];
		if (!instruction->may_be_vector || finder->nest->innermost.items[at] != source_loop)
			continue;
		struct vector_use use = machine->isa->vector_use(instruction);
		sum->packed += use.arithmetic_bits / 64;
		sum->scalar += use.is_scalar;
		sum->widest_bits = MAX(sum->widest_bits, use.arithmetic_bits);
	}
}

/* Scalar code may pack x and y and leave z. So two thirds are not enough to count as vectorised. */
static void find_vector_widths(struct finder *finder)
{
	const struct machine_function *machine = finder->machine;
	const struct forest *forest = &machine->forest;
	scoped(free_pointer) struct arithmetic *sums = allocate(forest->loops.count, sizeof *sums);

	for (uint32_t block = 0; block < machine->cfg.blocks.count; block++) {
		uint32_t loop = forest->innermost.items[block];
		if (loop != NO_LOOP)
			add_arithmetic(&sums[loop], finder, &machine->cfg.blocks.items[block],
				       finder->merged[loop]);
	}
	for (uint32_t loop = 1; loop < forest->loops.count; loop++) {
		uint16_t *bits = &finder->nest->loops.items[finder->merged[loop]].vector_bits;
		if (sums[loop].packed > 2 * sums[loop].scalar)
			*bits = MAX(*bits, sums[loop].widest_bits);
	}
}

void nest_find(struct nest *nest, const struct machine_function *machine,
	       const struct source *source)
{
	const struct forest *forest = &machine->forest;

	nest->loops.count = nest->innermost.count = 0;
	vector_extend(&nest->loops, 1);
	vector_extend(&nest->innermost, machine->body.instructions.count);
	if (forest->loops.count == 1)
		return;

	struct finder finder = { nest, machine, source };
	scoped(free_pointer) struct position *places =
		allocate(forest->loops.count, sizeof *places);
	places_find(places, machine, source);
	finder.merged = allocate(forest->loops.count, sizeof *finder.merged);
	for (uint32_t loop = 1; loop < forest->loops.count; loop++)
		finder.merged[loop] = merge(&finder, &forest->loops.items[loop], places[loop]);
	for (uint32_t block = 0; block < machine->cfg.blocks.count; block++)
		if (forest->innermost.items[block] != NO_LOOP)
			assign_block(&finder, &machine->cfg.blocks.items[block],
				     finder.merged[forest->innermost.items[block]]);
	for (uint32_t at = 0; finder.line_owners.count && at < nest->innermost.count; at++)
		nest->innermost.items[at] = adopter(&finder, at);
	find_vector_widths(&finder);
	free(finder.merged);
	map_release(&finder.by_position);
	map_release(&finder.line_owners);
}

void nest_release(struct nest *nest)
{
	vector_release(&nest->loops);
	vector_release(&nest->innermost);
}
