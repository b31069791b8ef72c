/*
 * A vectoriser often gives the branch of its new loop no position, and so does GCC for the loop of
 * an OpenMP construct. The branch then seems to belong to the last statement of the body, which may
 * be in an inlined call. The loop's own line is taken from the first of these that has it:
 *
 *   1. a copy of the loop, such as the scalar remainder;
 *   2. the branch after it that tests for a remainder;
 *   3. the branch before it that skips the loop when there is nothing to do;
 *   4. the source text above the body. With a constant count, nothing else is left of the line.
 *
 * Failing all, it is the first line of the body, as it should be for a Fortran array statement.
 */

#include "binary/names.h"
#include "binary/source/places.h"

enum {
	GUARD_DISTANCE = 24, /* in blocks */
	DETOUR_LIMIT = 2,
	OPENMP_DEPTH = 2, /* a loop over chunks may stand around the one that was written */
};

struct mender {
	const struct machine_function *machine;
	const struct source *source;
	struct position *places;
	bool in_openmp_body;
	struct position
		*first_inner; /* for each loop, the earliest place of a loop just inside it */
	struct address_index blocks; /* innermost loop -> block */
	struct map owners; /* position -> a loop with code there, whose place is settled */
};

/* The loop that is being mended. */
struct suspect {
	uint32_t loop;
	struct map body;       /* the positions of its instructions */
	struct position first; /* of the body, in the inlining that holds all of it */
};

static const struct block *next_block(const struct mender *mender, uint32_t loop, size_t *cursor)
{
	const struct address_entry *entries = mender->blocks.entries.items;

	if (!*cursor)
		*cursor = vector_count_up_to(&mender->blocks.entries, loop - 1) + 1;
	if (*cursor > mender->blocks.entries.count || entries[*cursor - 1].address != loop)
		return NULL;
	return &mender->machine->cfg.blocks.items[entries[(*cursor)++ - 1].value];
}

#define each_instruction(at, mender, loop)                                                       \
	for (size_t cursor_ = 0, once_ = 1; once_; once_ = 0)                                    \
		for (const struct block *block_; (block_ = next_block(mender, loop, &cursor_));) \
			for (uint32_t at = block_->first; at <= block_->last; at++) /* NOLINT */

/* Only the vectoriser's loops have packed data on the very line of their condition. */
static bool is_from_vectoriser(const struct mender *mender, uint32_t loop)
{
	const struct machine_function *machine = mender->machine;

	if (!mender->places[loop].line)
		return false;
	each_instruction(at, mender, loop) {
		const struct instruction *instruction = &machine->body.instructions.items[at];
		if (instruction->may_be_vector &&
		    position_equal(mender->source->positions.items[at], mender->places[loop]) &&
		    machine->isa->vector_use(instruction).is_packed)
			return true;
	}
	return false;
}

static void settle(struct mender *mender, uint32_t loop)
{
	each_instruction(at, mender, loop)
		*position_slot(&mender->owners, mender->source->positions.items[at]) = loop;
}

static void survey(const struct mender *mender, struct suspect *suspect)
{
	const struct source *source = mender->source;
	uint32_t outermost =
		mender->places[mender->machine->forest.loops.items[suspect->loop].parent].inlining;

	suspect->first.inlining = mender->places[suspect->loop].inlining;
	each_instruction(at, mender, suspect->loop) {
		struct position position = source->positions.items[at];
		uint32_t common =
			source_common_inlining(source, suspect->first.inlining, position.inlining);
		position_slot(&suspect->body, position);
		if (position.line && common >= outermost)
			suspect->first.inlining = common;
	}
	each_instruction(at, mender, suspect->loop)
		source_keep_earlier(source, &suspect->first, source->positions.items[at]);
	source_keep_earlier(source, &suspect->first, mender->first_inner[suspect->loop]);
}

static bool on_same_line(struct position a, struct position b)
{
	return a.line == b.line && a.file == b.file;
}

static bool may_be_from_openmp(const struct mender *mender, uint32_t loop)
{
	return mender->in_openmp_body &&
	       mender->machine->forest.loops.items[loop].depth <= OPENMP_DEPTH;
}

/* Whether the loop could be at `place`: above its body, and inside the loops around it. */
static bool could_be_at(const struct mender *mender, const struct suspect *suspect,
			struct position place)
{
	const struct loop *loops = mender->machine->forest.loops.items;
	struct position first = suspect->first;
	uint32_t parent = loops[suspect->loop].parent;

	if (!source_lift(mender->source, &first, place.inlining) || first.file != place.file ||
	    !place.line || place.line > first.line ||
	    place.inlining < mender->places[parent].inlining)
		return false;
	for (; parent; parent = loops[parent].parent)
		if (on_same_line(mender->places[parent], place) &&
		    !may_be_from_openmp(mender, parent))
			return false;
	return !on_same_line(mender->first_inner[suspect->loop], place);
}

/* A loop beside the suspect that has code at `position`, or NO_LOOP. */
static uint32_t sibling_at(const struct mender *mender, const struct suspect *suspect,
			   struct position position)
{
	const struct loop *loops = mender->machine->forest.loops.items;
	const uint64_t *owner = position_find(&mender->owners, position);

	uint32_t parent = loops[suspect->loop].parent;

	if (!owner || loops[*owner].parent != parent)
		return NO_LOOP;
	/* A copy of the parent for few iterations holds the suspect's code, but is no copy of it.
	 */
	return on_same_line(mender->places[*owner], mender->places[parent]) ? NO_LOOP : *owner;
}

static bool find_copy(const struct mender *mender, const struct suspect *suspect,
		      struct position *place)
{
	uint32_t copy = sibling_at(mender, suspect, mender->places[suspect->loop]);

	*place = mender->places[copy];
	return copy != NO_LOOP && could_be_at(mender, suspect, *place);
}

static bool is_own_line(const struct mender *mender, const struct suspect *suspect,
			struct position place)
{
	return !position_find(&suspect->body, place) && !sibling_at(mender, suspect, place) &&
	       could_be_at(mender, suspect, place);
}

static bool find_remainder_test(const struct mender *mender, const struct suspect *suspect,
				struct position *place)
{
	const struct machine_function *machine = mender->machine;
	size_t cursor = 0;

	for (const struct block *block; (block = next_block(mender, suspect->loop, &cursor));)
		for (uint32_t i = 0; i < block->successor_count; i++) {
			uint32_t last =
				machine->cfg.blocks.items[block_successors(&machine->cfg, block)[i]]
					.last;
			*place = mender->source->positions.items[last];
			if (machine->body.instructions.items[last].flow == FLOW_BRANCH &&
			    is_own_line(mender, suspect, *place))
				return true;
		}
	return false;
}

static bool leads_to_body(const struct mender *mender, const struct suspect *suspect,
			  uint32_t number)
{
	const struct machine_function *machine = mender->machine;

	for (int detours = 0; detours <= DETOUR_LIMIT; detours++) {
		const struct block *block = &machine->cfg.blocks.items[number];
		for (uint32_t at = block->first; at <= block->last; at++)
			if (machine->body.instructions.items[at].may_be_vector &&
			    position_find(&suspect->body, mender->source->positions.items[at]))
				return true;
		if (block->successor_count != 1)
			break;
		number = *block_successors(&machine->cfg, block);
	}
	return false;
}

/* The checks that choose between copies may have borrowed a position from the body too. */
static bool find_guard(const struct mender *mender, const struct suspect *suspect,
		       struct position *place)
{
	const struct machine_function *machine = mender->machine;
	uint32_t to = machine->forest.loops.items[suspect->loop].header;

	for (uint32_t from, steps = 0;
	     steps < GUARD_DISTANCE && (from = machine->cfg.blocks.items[to].entered_from) != to;
	     to = from, steps++) {
		const struct block *block = &machine->cfg.blocks.items[from];
		const uint32_t *successors = block_successors(&machine->cfg, block);
		*place = mender->source->positions.items[block->last];
		if (machine->body.instructions.items[block->last].flow != FLOW_BRANCH ||
		    !place->line)
			continue;
		if (!position_find(&suspect->body, *place))
			return is_own_line(mender, suspect, *place);
		if (block->successor_count < 2 ||
		    !leads_to_body(mender, suspect, successors[successors[0] == to]))
			break;
	}
	return false;
}

static enum loop_statement read_text(const struct mender *mender, struct position *place,
				     enum glance glance)
{
	return loop_statement_find(mender->source->texts, source_path(mender->source, place->file),
				   glance, &place->line);
}

static bool text_allows(const struct mender *mender, struct position place)
{
	return read_text(mender, &place, GLANCE_HERE) != NO_LOOP_STATEMENT;
}

/* Looks for the loop whose body starts at `*place`. */
static enum loop_statement read_opening(const struct mender *mender, const struct suspect *suspect,
					struct position *place)
{
	enum loop_statement found = NO_LOOP_STATEMENT;

	if (!on_same_line(*place, mender->first_inner[suspect->loop]))
		found = read_text(mender, place, GLANCE_HERE);
	if (found == NO_LOOP_STATEMENT)
		found = read_text(mender, place, GLANCE_ABOVE);
	return found == LOOP_STATEMENT && !could_be_at(mender, suspect, *place) ? NO_LOOP_STATEMENT
										: found;
}

/* If the body is all that an inlined function does, the loop can be in its caller. */
static bool find_in_text(const struct mender *mender, const struct suspect *suspect,
			 struct position *place)
{
	for (struct position body = suspect->first;;
	     body = mender->source->inlinings.items[body.inlining].call) {
		*place = body;
		enum loop_statement found = read_opening(mender, suspect, place);
		if (found != NO_LOOP_STATEMENT || !body.inlining)
			return found == LOOP_STATEMENT;
	}
}

static bool looks_misplaced(const struct mender *mender, const struct suspect *suspect)
{
	struct position place = mender->places[suspect->loop];

	return !position_equal(place, suspect->first) ||
	       on_same_line(place, mender->first_inner[suspect->loop]) ||
	       !text_allows(mender, place);
}

static void mend(struct mender *mender, uint32_t loop, bool surely_misplaced)
{
	struct suspect suspect = { loop };
	struct position place;

	survey(mender, &suspect);
	if (suspect.first.line && (surely_misplaced || looks_misplaced(mender, &suspect))) {
		bool found = find_copy(mender, &suspect, &place) ||
			     (find_remainder_test(mender, &suspect, &place) &&
			      text_allows(mender, place)) ||
			     (find_guard(mender, &suspect, &place) && text_allows(mender, place)) ||
			     find_in_text(mender, &suspect, &place);
		mender->places[loop] = found ? place : suspect.first;
	}
	map_release(&suspect.body);
}

static void mend_vector_loops(struct mender *mender, bool *suspected)
{
	const struct forest *forest = &mender->machine->forest;
	scoped(free_pointer) bool *has_inner = allocate(forest->loops.count, sizeof *has_inner);
	bool any = false;

	vector_each(loop, &forest->loops)
		has_inner[loop->parent] = true;
	for (uint32_t loop = 1; loop < forest->loops.count; loop++)
		any |= suspected[loop] = !has_inner[loop] && is_from_vectoriser(mender, loop);
	for (uint32_t loop = 1; any && loop < forest->loops.count; loop++)
		if (!suspected[loop] && !has_inner[loop] &&
		    !(mender->in_openmp_body && forest->loops.items[loop].depth == 1))
			settle(mender, loop);
	for (uint32_t loop = 1; loop < forest->loops.count; loop++)
		if (suspected[loop]) {
			mend(mender, loop, true);
			settle(mender, loop);
		}
}

static void tell_parent(struct mender *mender, uint32_t loop)
{
	uint32_t parent = mender->machine->forest.loops.items[loop].parent;

	mender->first_inner[parent].inlining = mender->places[parent].inlining;
	source_keep_earlier(mender->source, &mender->first_inner[parent], mender->places[loop]);
}

/* From the inside out, as an outer loop may have borrowed the line of an inner one. */
static void mend_openmp_loops(struct mender *mender, const bool *mended)
{
	const struct forest *forest = &mender->machine->forest;

	for (uint32_t loop = forest->loops.count; --loop;) {
		if (may_be_from_openmp(mender, loop) && !mended[loop])
			mend(mender, loop, false);
		if (may_be_from_openmp(mender, loop))
			read_text(mender, &mender->places[loop], GLANCE_BELOW_DIRECTIVE);
		tell_parent(mender, loop);
	}
}

/* `for (;;)` has no branch of its own, and that of `do ... while` is at its end. */
static void mend_loops_without_head(struct mender *mender, const bool *mended)
{
	const struct loop *loops = mender->machine->forest.loops.items;
	size_t count = mender->machine->forest.loops.count;
	scoped(free_pointer) bool *copies_parent = allocate(count, sizeof *copies_parent);

	for (uint32_t loop = 1; loop < count; loop++) {
		copies_parent[loop] =
			position_equal(mender->places[loop], mender->places[loops[loop].parent]);
		if (!copies_parent[loop])
			tell_parent(mender, loop);
	}
	for (uint32_t loop = 1; loop < count; loop++) {
		if (copies_parent[loop])
			mender->places[loop] = mender->places[loops[loop].parent];
		if (copies_parent[loop] || mended[loop] || may_be_from_openmp(mender, loop) ||
		    !mender->places[loop].line || text_allows(mender, mender->places[loop]))
			continue;
		struct suspect suspect = { loop };
		survey(mender, &suspect);
		struct position place = suspect.first;
		if (read_opening(mender, &suspect, &place) == LOOP_STATEMENT)
			mender->places[loop] = place;
		map_release(&suspect.body);
	}
}

/*
 * A loop that is the first statement of `while (true)` shares its header, and lends it its line.
 * An inner loop that the source has outside that statement gives this away.
 */
static void mend_borrowed_heads(struct mender *mender)
{
	const struct forest *forest = &mender->machine->forest;
	const struct source *source = mender->source;

	for (uint32_t loop = 1; loop < forest->loops.count; loop++) {
		uint32_t parent = forest->loops.items[loop].parent;
		struct position inner = mender->places[loop], around = mender->places[parent];
		if (parent != NO_LOOP && around.line &&
		    source_lift(source, &inner, around.inlining) && inner.file == around.file &&
		    loop_statement_excludes(source->texts, source_path(source, around.file),
					    around.line, inner.line) &&
		    read_text(mender, &around, GLANCE_ABOVE) == LOOP_STATEMENT)
			mender->places[parent] = around;
	}
}

/* Threading a jump makes a cycle of one path through a body. That is a copy of the loop around. */
static void mend_threaded_paths(struct mender *mender)
{
	const struct forest *forest = &mender->machine->forest;
	const struct source *source = mender->source;

	for (uint32_t loop = 1; loop < forest->loops.count; loop++) {
		uint32_t parent = forest->loops.items[loop].parent;
		struct position around = mender->places[parent], *place = &mender->places[loop];
		if (parent != NO_LOOP && around.line && around.file == place->file &&
		    around.inlining == place->inlining &&
		    loop_statement_is_innermost(source->texts, source_path(source, around.file),
						around.line, place->line))
			*place = around;
	}
}

void places_mend(struct position *places, const struct machine_function *machine,
		 const struct source *source)
{
	const struct forest *forest = &machine->forest;
	const char *symbol = machine->body.main.symbol;
	scoped(free_pointer) bool *mended = allocate(forest->loops.count, sizeof *mended);
	struct mender mender = { machine, source, places,
				 .in_openmp_body = symbol && name_is_openmp_body(symbol) &&
						   !name_is_anonymous_openmp_body(symbol),
				 .first_inner = allocate(forest->loops.count, sizeof *places) };

	for (uint32_t block = 0; block < forest->innermost.count; block++)
		if (forest->innermost.items[block] != NO_LOOP)
			address_index_add(&mender.blocks, forest->innermost.items[block], block);
	address_index_sort(&mender.blocks);
	mend_vector_loops(&mender, mended);
	if (mender.in_openmp_body)
		mend_openmp_loops(&mender, mended);
	mend_loops_without_head(&mender, mended);
	mend_borrowed_heads(&mender);
	mend_threaded_paths(&mender);
	free(mender.first_inner);
	address_index_release(&mender.blocks);
	map_release(&mender.owners);
}
