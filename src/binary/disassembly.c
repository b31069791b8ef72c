#include "binary/disassembly.h"

#include "binary/internals.h"
#include "binary/names.h"

static const char *callee_symbol(const struct image *image, const struct instruction *instruction,
				 uint64_t function, bool *is_stub)
{
	struct import import;
	struct piece piece;

	if (!instruction->target)
		return NULL;
	if (!image_piece_at(image, instruction->target, &piece))
		return image_import_at(image, instruction->target, &import) ? import.name : NULL;
	*is_stub = piece.kind == PIECE_STUB;
	if (instruction->flow != FLOW_CALL &&
	    (piece.start == function || piece.kind == PIECE_FRAGMENT))
		return NULL;
	return piece.symbol;
}

static char *instruction_text(const struct image *image, const struct instruction *instruction,
			      uint64_t function)
{
	char text[INSTRUCTION_TEXT_SIZE] = "(unknown)";
	bool is_stub = false;
	const char *symbol = callee_symbol(image, instruction, function, &is_stub);

	if (image->isa->format)
		image->isa->format(instruction, text);
	if (!symbol)
		return text_copy(text);

	scoped(free_pointer) char *name = name_for_display(symbol);
	return text_format("%s <%s%s>", text, name, is_stub ? "@plt" : "");
}

static bool is_under(const struct outline *outline, uint32_t node, uint32_t ancestor)
{
	while (node > ancestor)
		node = outline_nodes(outline)[node].parent;
	return node == ancestor;
}

static void list_scope(struct disassembly *disassembly, const struct image *image,
		       const struct outline *outline, uint32_t scope)
{
	scoped(vector_release) VECTOR(uint64_t) targets = { 0 };

	for (const struct outline_span *span = outline->spans;
	     span < outline->spans + outline->span_count; span++) {
		if (!is_under(outline, span->node, scope))
			continue;
		uint64_t end = span->address + span->size;
		struct cursor code = image_code(image, &(struct piece){ span->address, end });
		while (cursor_left(&code)) {
			struct instruction next =
				isa_next(image->isa, &code, end - cursor_left(&code));
			char *text =
				instruction_text(image, &next, outline_nodes(outline)->address);
			vector_push(&disassembly->instructions,
				    (struct listed_instruction){ next.address, text,
								 outline_text(outline, span->file),
								 span->line, next.size });
			if (instruction_jumps(&next))
				vector_push(&targets, next.target);
		}
	}
	vector_each(target, &targets) {
		size_t count = vector_count_up_to(&disassembly->instructions, *target);
		if (count && disassembly->instructions.items[count - 1].address == *target)
			disassembly->instructions.items[count - 1].is_jump_target = true;
	}
}

void binary_disassemble(struct binary *binary, uint64_t address, enum scope_kind kind,
			struct disassembly *disassembly)
{
	const struct outline *outline = binary_outline_at(binary, address);
	const struct outline_span *span = outline ? outline_find(outline, address) : NULL;

	*disassembly = (struct disassembly){ 0 };
	if (!span)
		return;

	const struct outline_node *nodes = outline_nodes(outline);
	uint32_t scope = span->node;
	while (scope && nodes[scope].kind != kind)
		scope = nodes[scope].parent;
	if (nodes[scope].kind == kind)
		list_scope(disassembly, &binary->image, outline, scope);
}

void disassembly_release(struct disassembly *disassembly)
{
	vector_each(instruction, &disassembly->instructions)
		free(instruction->text);
	vector_release(&disassembly->instructions);
}
