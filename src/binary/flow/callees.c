#include "binary/flow/callees.h"

#include "binary/names.h"

enum {
	TAIL_CALL_LIMIT = 3,
	/* Any other verdict is the name of a function in another binary. */
	UNJUDGED = 0,
	RETURNS,
	NEVER_RETURNS,
};

static uintptr_t judge(const struct image *image, uint64_t address, unsigned depth);

/* Compilers leave out a return that cannot be reached, so any return at all decides. */
static bool has_way_back(const struct image *image, const struct piece *piece, unsigned depth)
{
	struct cursor code = image_code(image, piece);
	struct instruction last = { .address = piece->start };
	uint8_t last_flow = FLOW_NEXT;

	while (cursor_left(&code)) {
		last = isa_next(image->isa, &code, last.address + last.size);
		if (last.flow == FLOW_RETURN || last.flow == FLOW_RETURN_OR_NEXT ||
		    last.flow == FLOW_JUMP_INDIRECT)
			return true;
		if (instruction_jumps(&last) &&
		    (last.target < piece->start || last.target >= piece->end)) {
			if (++depth > TAIL_CALL_LIMIT ||
			    judge(image, last.target, depth) != NEVER_RETURNS)
				return true;
		}
		last_flow = last.flow == FLOW_PADDING ? last_flow : last.flow;
	}
	/* Assembly may run on into the next function. */
	return last_flow == FLOW_NEXT || last_flow == FLOW_BRANCH;
}

static uintptr_t judge_import(const struct image *image, struct import import, unsigned depth)
{
	if (!import.name)
		return RETURNS;
	if (name_never_returns(import.name))
		return NEVER_RETURNS;
	if (import.definition && depth < TAIL_CALL_LIMIT)
		return judge(image, import.definition, depth + 1);
	return (uintptr_t)import.name;
}

/* `address` is that of code, or of a slot that points to it. */
static uintptr_t judge(const struct image *image, uint64_t address, unsigned depth)
{
	struct import import;
	struct piece piece;

	if (!image_piece_at(image, address, &piece))
		return image_import_at(image, address, &import) ? judge_import(image, import, depth)
								: RETURNS;
	if (piece.kind == PIECE_STUB)
		return judge_import(image, (struct import){ piece.symbol, piece.definition },
				    depth);
	if (piece.symbol && name_never_returns(piece.symbol))
		return NEVER_RETURNS;
	return has_way_back(image, &piece, depth) ? RETURNS : NEVER_RETURNS;
}

bool call_returns(struct callees *callees, const struct instruction *call)
{
	if (!call->target)
		return true;

	uint64_t *verdict = map_slot(&callees->verdicts, 0, call->target);
	if (*verdict == UNJUDGED)
		*verdict = judge(callees->image, call->target, 0);
	if (*verdict == RETURNS || *verdict == NEVER_RETURNS)
		return *verdict == RETURNS;
	return !callees->declared || !callees->declared->count ||
	       !map_find(callees->declared, 0, callee_key((const char *)(uintptr_t)*verdict));
}

void callees_release(struct callees *callees)
{
	map_release(&callees->verdicts);
}
