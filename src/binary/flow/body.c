#include "binary/flow/body.h"

#include <string.h>

enum {
	/* Beyond these, code is named after its function and nothing more. */
	LARGEST_PIECE = 16 << 20,
	FRAGMENT_LIMIT = 64,
};

static bool piece_holds(const struct piece *piece, uint64_t address)
{
	return piece->start <= address && address < piece->end;
}

static bool jumps_out_of(const struct instruction *instruction, const struct piece *piece)
{
	return instruction_jumps(instruction) && !piece_holds(piece, instruction->target);
}

static void append_piece(struct body *body, const struct image *image, const struct piece *piece)
{
	struct cursor bytes = image_code(image, piece);

	if (cursor_left(&bytes) > LARGEST_PIECE)
		return;
	/* In place: copying a record that was just written field by field stalls the processor. */
	for (uint64_t address = piece->start; cursor_left(&bytes);) {
		vector_push(&body->instructions,
			    (struct instruction){ .address = address, .bytes = bytes.at });
		struct instruction *added = &body->instructions.items[body->instructions.count - 1];
		image->isa->decode(added, cursor_left(&bytes));
		bytes.at += added->size;
		address += added->size;
	}
}

static void insert_piece(struct body *body, const struct image *image, const struct piece *piece)
{
	size_t place = vector_count_up_to(&body->instructions, piece->start);
	size_t later_count = body->instructions.count - place;
	size_t later_size = later_count * sizeof(struct instruction);
	scoped(free_pointer) struct instruction *later = reallocate(NULL, later_size + 1, 1);

	memcpy(later, body->instructions.items + place, later_size);
	body->instructions.count = place;
	append_piece(body, image, piece);
	vector_reserve(&body->instructions, body->instructions.count + later_count);
	memcpy(body->instructions.items + body->instructions.count, later, later_size);
	body->instructions.count += later_count;
}

static void note_fragment(struct body *body, const struct image *image, uint64_t address)
{
	struct piece piece;

	vector_each(known, &body->fragments)
		if (piece_holds(known, address))
			return;
	if (body->fragments.count < FRAGMENT_LIMIT && image_piece_at(image, address, &piece) &&
	    piece.kind == PIECE_FRAGMENT)
		vector_push(&body->fragments, piece);
}

void body_decode(struct body *body, const struct image *image, const struct piece *main)
{
	body->main = *main;
	body->fragments.count = body->instructions.count = 0;
	append_piece(body, image, main);
	if (main->kind != PIECE_FUNCTION)
		return;
	vector_each(instruction, &body->instructions)
		if (jumps_out_of(instruction, main))
			note_fragment(body, image, instruction->target);
	vector_each(fragment, &body->fragments)
		insert_piece(body, image, fragment);
}

void body_release(struct body *body)
{
	vector_release(&body->fragments);
	vector_release(&body->instructions);
}

uint32_t body_find(const struct body *body, uint64_t address)
{
	size_t count = vector_count_up_to(&body->instructions, address);

	if (!count)
		return NO_INSTRUCTION;
	const struct instruction *found = &body->instructions.items[count - 1];
	return address - found->address < found->size ? count - 1 : NO_INSTRUCTION;
}

bool body_find_owner(const struct image *image, const struct piece *fragment, struct piece *owner)
{
	scoped(body_release) struct body body = { 0 };

	body_decode(&body, image, fragment);
	vector_each(instruction, &body.instructions)
		if (jumps_out_of(instruction, fragment) &&
		    image_piece_at(image, instruction->target, owner) &&
		    owner->kind == PIECE_FUNCTION && owner->start != instruction->target)
			return true;
	return false;
}
