/*
 * The walk. It takes cached steps wherever it can. They drop most registers, which next to no frame
 * needs; if it gets stuck after one, it starts again without them before it resorts to a guess.
 */
#include "unwind/arch.h"
#include "unwind/lookup.h"
#include "unwind/walker.h"

enum {
	GUESS_EFFORT = 20000
};

const char *unwind_end_text(enum unwind_end end)
{
	static const char texts[][32] = {
		[UNWIND_COMPLETE] = "complete",
		[UNWIND_TOO_DEEP] = "stack too deep",
		[UNWIND_UNKNOWN_CODE] = "code in no module",
		[UNWIND_NO_CFI] = "no unwind information",
		[UNWIND_BAD_CFI] = "corrupt unwind information",
		[UNWIND_BAD_STACK] = "no valid return address",
		[UNWIND_FOREIGN_CODE] = "generated code",
	};
	_Static_assert(COUNT_OF(texts) == UNWIND_END_COUNT, "text missing");

	return (unsigned)end < UNWIND_END_COUNT ? texts[end] : "unknown reason";
}

static enum unwind_end reason_for_failure(enum row_kind kind)
{
	switch (kind) {
	case ROW_NO_MODULE:
		return UNWIND_UNKNOWN_CODE;
	case ROW_MISSING:
		return UNWIND_NO_CFI;
	case ROW_CORRUPT:
		return UNWIND_BAD_CFI;
	default:
		return UNWIND_BAD_STACK;
	}
}

static ALWAYS_INLINE void begin_pass(struct walker *walker, struct frame *frame)
{
	const struct unwind_registers *start = walker->start;
	struct unwind_walk *walk = walker->walk;

	walk->count = walk->input_count = 0;
	walker->effort = GUESS_EFFORT;
	walker->dropped_registers = walk->guessed = false;
	walk->inputs_complete = true;
	walker_log(walker, &start->pc, start->pc);
	walker_log(walker, &start->value[UNWIND_SP], start->value[UNWIND_SP]);

	frame->pc = start->pc;
	frame->interrupted = start->interrupted;
	frame->known = frame->saved = start->known;
#pragma GCC unroll 40
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		frame->word[number] = (uintptr_t)&start->value[number];
	frame_set_value(frame, UNWIND_SP, start->value[UNWIND_SP]);
}

/* Adds the frame to the path, which has room, and returns its row. */
static const struct row *enter_frame(struct walker *walker, const struct frame *frame)
{
	struct unwind_walk *walk = walker->walk;
	const struct row *row = walker_row(walker, frame);

	walk->frames[walk->count++] = row_is_landmark(row) ? frame->pc : frame_instruction(frame);
	if (!frame->interrupted && !row_is_landmark(row))
		cache_add_step(walker->cache, frame->pc);
	return row;
}

/* Fiber libraries end their stacks with a null return address, and on POWER all stacks end so. */
static bool is_past_the_root(const struct walker *walker, const struct frame *frame)
{
	return !frame->pc && !frame->interrupted &&
	       walker->walk->count > walker->start->interrupted &&
	       (ARCH_HAS_BACK_CHAIN || !on_stack(walker->target, frame_sp(frame) - WORD));
}

static bool is_past_the_end(const struct unwind_target *target, const struct frame *frame)
{
	return target->stack_end && frame_sp(frame) > target->stack_end &&
	       on_stack(target, frame_sp(frame));
}

/* Wrong CFI shows in the caller that it gives. */
static bool is_sound(struct walker *walker, const struct frame *frame)
{
	return is_past_the_root(walker, frame) || walker_is_plausible(walker, frame) ||
	       walker_leads_to_root(walker, frame);
}

/* Sets `end` and returns false if the walk cannot go on to `caller`. */
static bool find_caller(struct walker *walker, const struct frame *frame, struct frame *caller,
			enum unwind_end *end)
{
	const struct row *row = enter_frame(walker, frame);

	*end = row_is_root(row) ? UNWIND_COMPLETE : reason_for_failure(row->row_kind);
	if (*end == UNWIND_COMPLETE)
		return false;
	if (walker_step(walker, frame, row, caller) && is_sound(walker, caller))
		return true;
	if (walker->dropped_registers)
		return false;

	enum guess guess = walker_guess(walker, frame, caller);
	walker->walk->inputs_complete = false;
	walker->walk->guessed |= guess == GUESS_CALLER;
	if (guess == GUESS_ROOT)
		*end = UNWIND_COMPLETE;
	return guess == GUESS_CALLER;
}

/* A call leaves only the two pointers of use, and reading no more keeps the inputs few. */
static enum unwind_end hand_over(struct walker *walker, const struct frame *frame)
{
	struct unwind_registers *out = walker->walk->foreign;

	out->pc = frame->pc;
	out->interrupted = frame->interrupted;
	out->known = 0;
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		if ((frame->interrupted || number == UNWIND_SP || number == UNWIND_FP) &&
		    walker_register(walker, frame, number, &out->value[number]))
			out->known |= UNWIND_BIT(number);
		else
			out->value[number] = 0;
	return UNWIND_FOREIGN_CODE;
}

static ALWAYS_INLINE enum unwind_end walk_stack(struct walker *walker, struct frame frames[2],
						bool quickly)
{
	struct unwind_walk *walk = walker->walk;
	enum unwind_end end;

	begin_pass(walker, &frames[0]);
	for (size_t i = 0;; i ^= 1) {
		struct frame *frame = &frames[i];
		size_t count = walk->count;

		if (quickly && walker_take_steps(walker, frame))
			return UNWIND_COMPLETE;
		if (is_past_the_root(walker, frame) || is_past_the_end(walker->target, frame))
			return UNWIND_COMPLETE;
		if (walker_is_foreign(walker, frame))
			return hand_over(walker, frame);
		if (walk->count == walk->capacity)
			return UNWIND_TOO_DEEP;
		if (walk->count > count && !is_sound(walker, frame))
			return UNWIND_BAD_STACK;
		if (!find_caller(walker, frame, &frames[i ^ 1], &end))
			return end;
	}
}

enum unwind_end unwind(const struct unwind_registers *registers, const struct unwind_target *target,
		       struct unwind_cache *cache, struct unwind_walk *walk)
{
	struct walker walker = { registers, target, cache, walk };
	struct frame frames[2];

	if (registers->interrupted)
		cache_prefetch_trail(cache);
	cache->stack_window.address = cache->code_window.address = 0;
	enum unwind_end end = walk_stack(&walker, frames, true);
	if (unlikely(end != UNWIND_COMPLETE && end != UNWIND_TOO_DEEP &&
		     end != UNWIND_FOREIGN_CODE && walker.dropped_registers))
		end = walk_stack(&walker, frames, false);
	if (registers->interrupted)
		cache->trail_length = MIN(walk->count, COUNT_OF(cache->trail));
	return end;
}
