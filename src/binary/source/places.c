/*
 * An optimiser moves most instructions, but the branches that leave a loop or go round again keep
 * the position of its condition. So they place the loop.
 */
#include "binary/source/places.h"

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

struct finder {
	const struct machine_function *machine;
	const struct source *source;
	struct position *places;
	enum weight *best; /* for each loop */
	VECTOR(struct clue) clues;
};

static void add_clue(struct finder *finder, uint32_t loop, uint32_t instruction, enum weight weight)
{
	if (weight < finder->best[loop] || !finder->source->positions.items[instruction].line)
		return;
	finder->best[loop] = weight;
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
	struct position *places = finder->places;

	for (size_t loop = 1; loop < forest->loops.count; loop++)
		places[loop].inlining = UINT32_MAX;
	vector_each(clue, &finder->clues)
		if (clue->weight == finder->best[clue->loop])
			widen(finder->source, &places[clue->loop],
			      finder->source->positions.items[clue->instruction].inlining);
	for (size_t loop = forest->loops.count; --loop;) {
		if (places[loop].inlining == UINT32_MAX)
			places[loop].inlining = 0;
		widen(finder->source, &places[forest->loops.items[loop].parent],
		      places[loop].inlining);
	}
}

/* The statement that opens a loop comes before its breaks and continues. */
static void choose_lines(struct finder *finder)
{
	vector_each(clue, &finder->clues)
		if (clue->weight == finder->best[clue->loop])
			source_keep_earlier(finder->source, &finder->places[clue->loop],
					    finder->source->positions.items[clue->instruction]);
}

void places_find(struct position *places, const struct machine_function *machine,
		 const struct source *source)
{
	if (!source->unit)
		return;

	struct finder finder = { machine, source, places };
	finder.best = allocate(machine->forest.loops.count, sizeof *finder.best);
	for (uint32_t block = 0; block < machine->cfg.blocks.count; block++)
		gather_clues(&finder, block);
	choose_inlinings(&finder);
	choose_lines(&finder);
	vector_release(&finder.clues);
	free(finder.best);
	places_mend(places, machine, source);
}
