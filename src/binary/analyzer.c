#include "binary/analyzer.h"

#include <string.h>

void analyzer_init(struct analyzer *analyzer, struct image *image)
{
	*analyzer = (struct analyzer){ .callees.image = image, .machine.isa = image->isa };
	source_init(&analyzer->source, image);
}

void analyzer_release(struct analyzer *analyzer)
{
	callees_release(&analyzer->callees);
	body_release(&analyzer->machine.body);
	cfg_release(&analyzer->machine.cfg);
	forest_release(&analyzer->machine.forest);
	source_release(&analyzer->source);
	nest_release(&analyzer->nest);
}

/* An outline in the making. */
struct draft {
	const struct source *source;
	const struct nest *nest;
	VECTOR(struct outline_span) spans;
	VECTOR(struct outline_node) nodes;
	VECTOR(char) text;
	struct map node_numbers, text_offsets;
};

static void draft_release(struct draft *draft)
{
	vector_release(&draft->spans);
	vector_release(&draft->nodes);
	vector_release(&draft->text);
	map_release(&draft->node_numbers);
	map_release(&draft->text_offsets);
}

static uint32_t add_text(struct draft *draft, const char *text)
{
	size_t offset = draft->text.count, size = strlen(text) + 1;

	vector_reserve(&draft->text, offset + size);
	memcpy(draft->text.items + offset, text, size);
	draft->text.count += size;
	return offset;
}

/* Texts that are the same mostly have the same address too. */
static uint32_t text_of(struct draft *draft, const char *text)
{
	if (!text || !*text)
		return 0;

	uint64_t *offset = map_slot(&draft->text_offsets, (uintptr_t)text, 0);
	if (!*offset)
		*offset = add_text(draft, text);
	return *offset;
}

static uint32_t path_of(struct draft *draft, string_id file)
{
	return text_of(draft, source_path(draft->source, file));
}

static struct outline_node inlined_node(struct draft *draft, const struct inlining *inlining)
{
	return (struct outline_node){
		.kind = SCOPE_INLINED,
		.naming = inlining->callee.name_is_symbol ? NAMED_BY_SYMBOL : NAMED_AS_IS,
		.name = text_of(draft, inlining->callee.name),
		.file = path_of(draft, inlining->callee.file),
		.line = inlining->callee.line,
		.call_file = path_of(draft, inlining->call.file),
		.call_line = inlining->call.line,
	};
}

static void add_function_node(struct draft *draft, const struct piece *piece)
{
	struct outline_node node = inlined_node(draft, &draft->source->inlinings.items[0]);

	node.kind = SCOPE_FUNCTION;
	node.address = piece->start;
	if (!node.name && piece->symbol) {
		node.name = add_text(draft, piece->symbol);
		node.naming = piece->kind == PIECE_STUB ? NAMED_AS_STUB : NAMED_BY_SYMBOL;
	}
	vector_push(&draft->nodes, node);
}

/* The node for code of `inlining` in `loop`, which stands in that inlining or one around it. */
static uint32_t node_for(struct draft *draft, uint32_t inlining, uint32_t loop)
{
	const struct source_loop *around = &draft->nest->loops.items[loop];
	const uint64_t *known = map_find(&draft->node_numbers, inlining, loop);
	struct outline_node node;

	if (known || (!inlining && loop == NO_LOOP))
		return known ? *known : 0;
	if (loop != NO_LOOP && around->position.inlining == inlining) {
		node = (struct outline_node){ .kind = SCOPE_LOOP,
					      .address = around->address,
					      .file = path_of(draft, around->position.file),
					      .line = around->position.line,
					      .vector_bits = around->vector_bits };
		node.parent = node_for(draft, inlining, around->parent);
	} else {
		const struct inlining *call = &draft->source->inlinings.items[inlining];
		node = inlined_node(draft, call);
		node.parent = node_for(draft, call->call.inlining, loop);
	}
	vector_push(&draft->nodes, node);
	return *map_slot(&draft->node_numbers, inlining, loop) = draft->nodes.count - 1;
}

/* A caller's instruction that was scheduled into an inlined loop is not part of that loop. */
static struct outline_span span_for(struct draft *draft, struct position position, uint32_t loop)
{
	const struct source_loop *loops = draft->nest->loops.items;

	/* But one with no line was made up by the compiler, for the loop that it stands in. */
	if (!position.line && loops[loop].position.line &&
	    !source_lift(draft->source, &(struct position){ position.inlining },
			 loops[loop].position.inlining))
		position = (struct position){ loops[loop].position.inlining,
					      loops[loop].position.file };
	while (!source_lift(draft->source, &(struct position){ position.inlining },
			    loops[loop].position.inlining))
		loop = loops[loop].parent;
	return (struct outline_span){ .node = node_for(draft, position.inlining, loop),
				      .file = path_of(draft, position.file),
				      .line = position.line };
}

static void add_spans(struct draft *draft, const struct body *body)
{
	const struct position *positions = draft->source->positions.items;
	const uint32_t *loops = draft->nest->innermost.items;

	for (size_t i = 0; i < body->instructions.count; i++) {
		const struct instruction *instruction = &body->instructions.items[i];
		if (!i || loops[i] != loops[i - 1] ||
		    !position_equal(positions[i], positions[i - 1]) ||
		    instruction[-1].address + instruction[-1].size != instruction->address) {
			struct outline_span span = span_for(draft, positions[i], loops[i]);
			span.address = instruction->address;
			vector_push(&draft->spans, span);
		}
		draft->spans.items[draft->spans.count - 1].size += instruction->size;
	}
}

static struct outline *pack(const struct draft *draft)
{
	size_t spans_size = draft->spans.count * sizeof *draft->spans.items;
	size_t nodes_size = draft->nodes.count * sizeof *draft->nodes.items;
	size_t size =
		roundup(sizeof(struct outline) + spans_size + nodes_size + draft->text.count, 8);
	struct outline *outline = allocate(size, 1);
	char *at = (char *)outline->spans;

	*outline = (struct outline){ size, draft->spans.count, draft->nodes.count };
	if (spans_size)
		at = mempcpy(at, draft->spans.items, spans_size);
	at = mempcpy(at, draft->nodes.items, nodes_size);
	memcpy(at, draft->text.items, draft->text.count);
	return outline;
}

/* Most functions only ever go forwards, and need no graph. */
static bool may_loop(const struct body *body)
{
	vector_each(instruction, &body->instructions)
		if (instruction_jumps(instruction)
			    ? instruction->target <= instruction->address &&
				      instruction->target >= body->instructions.items->address
			    : instruction->flow == FLOW_JUMP_INDIRECT && !instruction->target)
			return true;
	return false;
}

void analyze_flow(struct analyzer *analyzer)
{
	struct machine_function *machine = &analyzer->machine;
	const struct unit *unit = analyzer->source.unit;

	analyzer->callees.declared = unit ? &unit->never_returning : NULL;
	cfg_build(&machine->cfg, &machine->body, &analyzer->callees, &analyzer->source);
	forest_find(&machine->forest, &machine->cfg);
}

struct outline *analyze_function(struct analyzer *analyzer, const struct piece *piece)
{
	scoped(draft_release) struct draft draft = { &analyzer->source, &analyzer->nest };
	struct machine_function *machine = &analyzer->machine;

	body_decode(&machine->body, analyzer->callees.image, piece);
	source_describe(&analyzer->source, &machine->body);
	if (may_loop(&machine->body))
		analyze_flow(analyzer);
	else
		forest_clear(&machine->forest);
	nest_find(&analyzer->nest, machine, &analyzer->source);
	add_text(&draft, "");
	add_function_node(&draft, piece);
	add_spans(&draft, &machine->body);
	return pack(&draft);
}
