/*
 * An optimiser moves most instructions, but the branches that leave a loop or go round again keep
 * the position of its condition. So they place the loop. Loops that come to one place are copies
 * (vectorised, remainder, unswitched) and are merged. Iterations that were peeled off are in no
 * loop of the graph, and are recognised by their lines.
 */
#include "binary/nest.h"

/* How much an instruction says about the place of a loop. Only the best kind that it has counts. */
enum weight {
	NO_CLUE,
	HEADER,
	OTHER_CONTROL, /* an unconditional jump, or a branch of an inner loop */
	OWN_BRANCH,
};

struct clue {
	uint32_t loop, instruction;
	enum weight weight;
};

struct placement {
	enum weight weight;
	struct position position;
	uint32_t source_loop;
};

struct finder {
	struct nest *nest;
	const struct machine_function *machine;
	const struct source *source;
	VECTOR(struct clue) clues;
	struct placement *placements; /* for each loop of the graph */
	struct map by_position;	      /* -> source loop */
	struct map line_owners;	      /* position -> source loop, and whether it calls there */
};

static void add_clue(struct finder *finder, uint32_t loop, uint32_t instruction, enum weight weight)
{
	struct placement *placement = &finder->placements[loop];

	if (weight < placement->weight || !finder->source->positions.items[instruction].line)
		return;
	placement->weight = weight;
	vector_push(&finder->clues, (struct clue){ loop, instruction, weight });
}

static void gather_clues(struct finder *finder, uint32_t from)
{
	const struct forest *forest = &finder->machine->forest;
	const struct cfg *cfg = &finder->machine->cfg;
	const struct block *block = &cfg->blocks.items[from];
	uint8_t flow = finder->machine->body.instructions.items[block->last].flow;
	bool decides = flow == FLOW_BRANCH || flow == FLOW_RETURN_OR_NEXT;
	uint32_t own = forest->innermost.items[from];

	for (uint32_t loop = own; loop; loop = forest->loops.items[loop].parent) {
		uint32_t header = forest->loops.items[loop].header;
		bool controls = decides && block->successor_count < 2;
		for (uint32_t i = 0; i < block->successor_count; i++) {
			uint32_t to = block_successors(cfg, block)[i];
			controls |= to == header || (decides && !loop_holds(forest, loop, to));
		}
		if (controls)
			add_clue(finder, loop, block->last,
				 decides && loop == own ? OWN_BRANCH : OTHER_CONTROL);
		for (uint32_t at = block->first; from == header && at <= block->last; at++)
			add_clue(finder, loop, at, HEADER);
	}
}

static bool counts(const struct finder *finder, const struct clue *clue)
{
	return clue->weight == finder->placements[clue->loop].weight;
}

static void widen(const struct source *source, struct position *place, uint32_t inlining)
{
	place->inlining = place->inlining == UINT32_MAX
				  ? inlining
				  : source_common_inlining(source, place->inlining, inlining);
}

/* A loop stands in the innermost inlining that holds its clues and its inner loops. */
static void choose_inlinings(struct finder *finder)
{
	const struct forest *forest = &finder->machine->forest;
	struct placement *placements = finder->placements;

	for (size_t loop = 0; loop < forest->loops.count; loop++)
		placements[loop].position.inlining = UINT32_MAX;
	vector_each(clue, &finder->clues)
		if (counts(finder, clue))
			widen(finder->source, &placements[clue->loop].position,
			      finder->source->positions.items[clue->instruction].inlining);
	for (size_t loop = forest->loops.count; --loop;) {
		struct position *place = &placements[loop].position;
		if (place->inlining == UINT32_MAX)
			place->inlining = 0;
		widen(finder->source, &placements[forest->loops.items[loop].parent].position,
		      place->inlining);
	}
}

/* The statement that opens a loop comes before its breaks and continues. */
static void choose_lines(struct finder *finder)
{
	vector_each(clue, &finder->clues) {
		struct position *place = &finder->placements[clue->loop].position;
		struct position position = finder->source->positions.items[clue->instruction];
		if (!counts(finder, clue) ||
		    !source_lift(finder->source, &position, place->inlining) || !position.line)
			continue;
		string_id home = finder->source->inlinings.items[place->inlining].callee.file;
		if (!place->line || (position.file == place->file ? position.line < place->line
								  : position.file == home))
			*place = position;
	}
}

static uint64_t *slot_at(struct map *map, struct position position)
{
	return map_slot(map, position.inlining, map_pair(position.file, position.line));
}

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
	uint32_t parent = finder->placements[loop->parent].source_loop;
	uint64_t address =
		machine->body.instructions.items[machine->cfg.blocks.items[loop->header].first]
			.address;
	uint64_t unplaced = 0;
	uint64_t *number = position.line ? slot_at(&finder->by_position, position) : &unplaced;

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

static bool is_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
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

	uint64_t *owner = slot_at(&finder->line_owners, position);
	if (*owner >> 32 != loop && is_within(finder->nest, loop, *owner >> 32))
		*owner = map_pair(loop, 0);
	if (*owner >> 32 == loop && is_call(&finder->machine->body.instructions.items[at]))
		*owner |= OWNER_CALLS;
}

static void assign_block(struct finder *finder, const struct block *block, uint32_t loop)
{
	const struct machine_function *machine = finder->machine;
	uint16_t *vector_bits = &finder->nest->loops.items[loop].vector_bits;

	for (uint32_t at = block->first; at <= block->last; at++) {
		const struct instruction *instruction = &machine->body.instructions.items[at];
		finder->nest->innermost.items[at] = loop;
		claim_line(finder, loop, at);
		if (instruction->may_be_vector) {
			unsigned bits = machine->isa->vector_bits(instruction);
			*vector_bits = MAX(*vector_bits, bits);
		}
	}
}

/*
 * The deeper loop that owns the line of an instruction, if any. A call may stand for any amount
 * of time, so it only moves to a loop that has a call on that line too.
 */
static uint32_t adopter(const struct finder *finder, uint32_t at)
{
	uint32_t current = finder->nest->innermost.items[at];
	bool calls = is_call(&finder->machine->body.instructions.items[at]);

	for (struct position position = finder->source->positions.items[at];;
	     position = finder->source->inlinings.items[position.inlining].call) {
		const uint64_t *owner = map_find(&finder->line_owners, position.inlining,
						 map_pair(position.file, position.line));
		if (owner && is_within(finder->nest, *owner >> 32, current) &&
		    (!calls || (*owner & OWNER_CALLS)))
			return *owner >> 32;
		if (!position.inlining)
			return current;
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
	finder.placements = allocate(forest->loops.count, sizeof *finder.placements);
	for (uint32_t block = 0; source->unit && block < machine->cfg.blocks.count; block++)
		gather_clues(&finder, block);
	choose_inlinings(&finder);
	choose_lines(&finder);
	for (uint32_t loop = 1; loop < forest->loops.count; loop++)
		finder.placements[loop].source_loop = merge(&finder, &forest->loops.items[loop],
							    finder.placements[loop].position);
	for (uint32_t block = 0; block < machine->cfg.blocks.count; block++)
		if (forest->innermost.items[block] != NO_LOOP)
			assign_block(&finder, &machine->cfg.blocks.items[block],
				     finder.placements[forest->innermost.items[block]].source_loop);
	for (uint32_t at = 0; finder.line_owners.count && at < nest->innermost.count; at++)
		nest->innermost.items[at] = adopter(&finder, at);
	vector_release(&finder.clues);
	free(finder.placements);
	map_release(&finder.by_position);
	map_release(&finder.line_owners);
}

void nest_release(struct nest *nest)
{
	vector_release(&nest->loops);
	vector_release(&nest->innermost);
}
