#include "binary/flow/cfg.h"

enum {
	LARGEST_UNCHECKED_TABLE = 1024,
	EDGES_PER_INSTRUCTION = 16, /* on average; only nonsense comes near it */
};

struct mark {
	bool reached, starts_block, ends_block, falls_through;
	bool is_label; /* a direct jump or an exception leads here */
	uint32_t jump_target;
	uint32_t last_source; /* plus 1, of the latest edge to here */
	uint32_t block;
};

struct builder {
	const struct body *body;
	const struct instruction *instructions;
	uint32_t count;
	struct callees *callees;
	const struct source *source;
	struct landings landings;
	VECTOR(uint64_t)
	last_callees;		/* of calls that end a piece, and so are not meant to return */
	bool has_hidden_labels; /* that only a jump table or the function's main part leads to */
	struct mark *marks;
	uint32_t *previous;
	VECTOR(uint32_t) queue;
	size_t queue_head;
	struct address_index edges;	 /* instruction -> instruction, but for falling through */
	struct address_index open_jumps; /* the indirect ones for which no table was found */
};

static void builder_release(struct builder *builder)
{
	vector_release(&builder->landings.ranges);
	vector_release(&builder->last_callees);
	free(builder->marks);
	free(builder->previous);
	vector_release(&builder->queue);
	address_index_release(&builder->edges);
	address_index_release(&builder->open_jumps);
}

static void reach(struct builder *builder, uint32_t from, uint32_t to)
{
	builder->marks[to].starts_block = true;
	if (builder->marks[to].reached)
		return;
	builder->marks[to].reached = true;
	builder->previous[to] = from;
	vector_push(&builder->queue, to);
}

/* A jump that leaves the function is a tail call, and makes no edge. */
static void add_edge(struct builder *builder, uint32_t from, uint32_t to)
{
	if (to == NO_INSTRUCTION || builder->marks[to].last_source == from + 1)
		return;
	builder->marks[to].last_source = from + 1;
	builder->marks[from].ends_block = true;
	address_index_add(&builder->edges, from, to);
	reach(builder, from, to);
}

static bool follow_table(struct builder *builder, uint32_t jump)
{
	const struct image *image = builder->callees->image;
	struct slice slice = { &image->file, image->isa, builder->instructions, builder->previous };
	size_t edges_before = builder->edges.entries.count;
	struct jump_table table;

	if (edges_before >
		    (size_t)builder->count * EDGES_PER_INSTRUCTION + LARGEST_UNCHECKED_TABLE ||
	    !slice_jump_table(&slice, jump, &table))
		return false;
	for (uint32_t i = 0; i < (table.count ? table.count : LARGEST_UNCHECKED_TABLE); i++) {
		uint64_t target = jump_table_target(&table, &image->file, i);
		uint32_t to = body_find(builder->body, target);
		if (to != NO_INSTRUCTION && builder->instructions[to].address == target)
			add_edge(builder, jump, to);
		/* Cases that cannot happen point just past the end. */
		else if (!table.count && target != builder->body->main.end)
			break;
	}
	return builder->edges.entries.count > edges_before;
}

static void follow_exception(struct builder *builder, uint32_t call)
{
	uint64_t address = builder->instructions[call].address;
	size_t count = vector_count_up_to(&builder->landings.ranges, address);

	if (count && address < builder->landings.ranges.items[count - 1].end)
		add_edge(builder, call,
			 body_find(builder->body, builder->landings.ranges.items[count - 1].pad));
}

static bool is_last_of_piece(const struct builder *builder, uint32_t at)
{
	const struct instruction *here = &builder->instructions[at];

	return at + 1 == builder->count || here[1].address != here->address + here->size;
}

static uint32_t mark_label(struct builder *builder, uint64_t address)
{
	uint32_t at = body_find(builder->body, address);

	if (at != NO_INSTRUCTION)
		builder->marks[at].is_label = true;
	return at;
}

/*
 * The compiler may know of a callee that it does not return, where nothing in the binary says so.
 * One call of it at the end of a piece gives that away.
 */
static void survey(struct builder *builder)
{
	for (uint32_t at = 0; at < builder->count; at++) {
		const struct instruction *instruction = &builder->instructions[at];
		if (instruction_jumps(instruction))
			builder->marks[at].jump_target = mark_label(builder, instruction->target);
		else if (instruction_calls(instruction) && instruction->target &&
			 is_last_of_piece(builder, at))
			vector_push(&builder->last_callees, instruction->target);
		builder->has_hidden_labels |= instruction->flow == FLOW_JUMP_INDIRECT;
	}
	vector_each(landing, &builder->landings.ranges)
		mark_label(builder, landing->pad);
}

/* Such a function may end in __builtin_unreachable(), after a call that could return elsewhere. */
static bool ends_inlined_dead_end(const struct builder *builder, uint32_t call)
{
	uint32_t next = call + 1;

	while (builder->instructions[next].flow == FLOW_PADDING && !is_last_of_piece(builder, next))
		next++;
	if (!builder->marks[next].is_label)
		return false;
	/* GCC may give the first instructions there the position of the dead end. */
	while (builder->instructions[next].flow == FLOW_NEXT && !is_last_of_piece(builder, next) &&
	       !builder->marks[next + 1].is_label)
		next++;
	return source_forbids_step(builder->source, call, next);
}

/* Code that only the return can reach settles it, with no look at the callee. */
static bool continues_after(const struct builder *builder, uint32_t at)
{
	const struct instruction *call = &builder->instructions[at];

	if (is_last_of_piece(builder, at))
		return false;
	if (!builder->marks[at + 1].is_label && call[1].flow != FLOW_PADDING)
		return !builder->has_hidden_labels || call_returns(builder->callees, call);
	vector_each(callee, &builder->last_callees)
		if (*callee == call->target)
			return false;
	return !ends_inlined_dead_end(builder, at) && call_returns(builder->callees, call);
}

/* Adds the edges of one instruction. Returns whether control can also go on to the next. */
static bool follow(struct builder *builder, uint32_t at)
{
	const struct instruction *instruction = &builder->instructions[at];

	switch (instruction->flow) {
	case FLOW_NEXT:
	case FLOW_PADDING:
		return true;
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		follow_exception(builder, at);
		return continues_after(builder, at);
	case FLOW_JUMP_INDIRECT:
		if (!instruction->target && !follow_table(builder, at))
			address_index_add(&builder->open_jumps, at, 0);
		return false;
	case FLOW_JUMP:
	case FLOW_BRANCH:
		add_edge(builder, at, builder->marks[at].jump_target);
		break;
	default:
		break;
	}
	builder->marks[at].ends_block = true;
	return instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_RETURN_OR_NEXT;
}

/* Breadth first, so that the paths along which slices walk back are short. */
static void explore(struct builder *builder)
{
	while (builder->queue_head < builder->queue.count)
		for (uint32_t at = builder->queue.items[builder->queue_head++];; at++) {
			if (!follow(builder, at) || is_last_of_piece(builder, at))
				break;
			builder->marks[at].falls_through = true;
			if (builder->marks[at + 1].reached)
				break;
			builder->marks[at + 1].reached = true;
			builder->previous[at + 1] = at;
		}
}

/* Code that nothing is known to reach is taken for the target of an open jump, above it if any is.
 */
static bool explore_leftovers(struct builder *builder)
{
	bool guessed = false;

	address_index_sort(&builder->open_jumps);
	for (uint32_t at = 0; at < builder->count; at++) {
		uint8_t flow = builder->instructions[at].flow;
		if (builder->marks[at].reached || flow == FLOW_PADDING || flow == FLOW_TRAP)
			continue;

		const struct address_entry *jump = address_index_floor(&builder->open_jumps, at);
		size_t open_count = builder->open_jumps.entries.count;
		if (!jump && open_count)
			jump = builder->open_jumps.entries.items;
		guessed |= jump != NULL;
		if (jump)
			add_edge(builder, jump->address, at);
		else
			reach(builder, NO_INSTRUCTION, at);
		explore(builder);
		builder->open_jumps.entries.count = open_count;
	}
	return guessed;
}

static void form_blocks(struct cfg *cfg, struct builder *builder)
{
	struct mark *marks = builder->marks;

	for (uint32_t at = 0; at < builder->count; at++) {
		if (!marks[at].reached)
			continue;
		if (marks[at].starts_block || marks[at - 1].ends_block)
			vector_push(&cfg->blocks, (struct block){ .first = at });
		marks[at].block = cfg->blocks.count - 1;
		cfg->blocks.items[marks[at].block].last = at;
	}
}

static void link_blocks(struct cfg *cfg, struct builder *builder)
{
	size_t next = 0;

	address_index_sort(&builder->edges);
	vector_each(block, &cfg->blocks) {
		const struct address_entry *edges = builder->edges.entries.items;
		uint32_t previous = builder->previous[block->first];
		block->entered_from =
			builder->marks[previous == NO_INSTRUCTION ? block->first : previous].block;
		block->first_successor = cfg->successors.count;
		if (builder->marks[block->last].falls_through)
			vector_push(&cfg->successors, builder->marks[block->last + 1].block);
		for (; next < builder->edges.entries.count && edges[next].address == block->last;
		     next++)
			vector_push(&cfg->successors, builder->marks[edges[next].value].block);
		block->successor_count = cfg->successors.count - block->first_successor;
	}
}

static int compare_landings(const void *a, const void *b)
{
	return COMPARE(((const struct landing *)a)->start, ((const struct landing *)b)->start);
}

static void read_landings(struct builder *builder)
{
	const struct eh_frame *frames = &builder->callees->image->frames;
	struct fde fde;

	if (eh_frame_find(frames, builder->body->main.start, &fde))
		eh_frame_add_landings(frames, &fde, &builder->landings);
	vector_each(fragment, &builder->body->fragments)
		if (eh_frame_find(frames, fragment->start, &fde))
			eh_frame_add_landings(frames, &fde, &builder->landings);
	vector_sort(&builder->landings.ranges, compare_landings);
}

void cfg_build(struct cfg *cfg, const struct body *body, struct callees *callees,
	       const struct source *source)
{
	uint32_t entry = body_find(body, body->main.start), count = body->instructions.count;

	cfg->blocks.count = cfg->successors.count = 0;
	cfg->guessed = false;
	if (entry == NO_INSTRUCTION)
		return;

	scoped(builder_release) struct builder builder = {
		.body = body,
		.instructions = body->instructions.items,
		.count = count,
		.callees = callees,
		.source = source,
		.has_hidden_labels = body->main.kind == PIECE_FRAGMENT || !body->main.symbol,
		.marks = allocate(count, sizeof(struct mark)),
		.previous = allocate(count, sizeof(uint32_t)),
	};
	read_landings(&builder);
	survey(&builder);
	reach(&builder, NO_INSTRUCTION, entry);
	explore(&builder);
	cfg->guessed = explore_leftovers(&builder);
	form_blocks(cfg, &builder);
	link_blocks(cfg, &builder);
	cfg->entry = builder.marks[entry].block;
}

void cfg_release(struct cfg *cfg)
{
	vector_release(&cfg->blocks);
	vector_release(&cfg->successors);
}
