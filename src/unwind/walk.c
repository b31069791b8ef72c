/*
 * The walk. A first pass trusts the CFI and takes cached steps wherever it can. They drop most
 * registers, which next to no frame needs. If that pass fails, a careful one starts again: it
 * keeps every register, checks every return address and guesses where it must.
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
	walk->guessed = false;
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

/* Hides a value's origin, so that a load adds up its own address instead of waiting for a sum. */
static ALWAYS_INLINE uintptr_t opaque(uintptr_t value)
{
	__asm__("" : "+r"(value));
	return value;
}

static ALWAYS_INLINE const struct step *find_step(struct unwind_cache *cache, uintptr_t pc,
						  intptr_t *slot_offset)
{
	size_t home = step_home(pc);
	const struct step *step = step_at(cache, opaque(home), 0);

	*slot_offset = step_at(cache, home, 0)->slot_offset;
	for (size_t way = 1; unlikely(step->return_address != pc); way++) {
		if (way == CACHE_WAYS)
			return NULL;
		step = step_at(cache, home, way);
		*slot_offset = step->slot_offset;
	}
	return step;
}

/* Moves `frame` outwards for as long as cached steps do. Returns true at the root. */
static ALWAYS_INLINE bool take_steps(struct walker *walker, struct frame *frame, bool logging)
{
	struct unwind_walk *walk = walker->walk;
	struct unwind_cache *cache = walker->cache;
	uintptr_t *first = walk->frames + walk->count, *out = first;
	uintptr_t *end = walk->frames + walk->capacity;
	uintptr_t low = walker->target->stack_low, span = walker->target->stack_high - WORD - low;
	uintptr_t pc = frame_instruction(frame) + 1, sp = frame_sp(frame);
	bool fp_is_saved = frame->known & frame->saved & UNWIND_BIT(UNWIND_FP);
	uintptr_t fp_address = fp_is_saved ? frame->word[UNWIND_FP] : 0;
	const struct step *step;
	intptr_t offset;

	if (!on_stack(walker->target, sp))
		return false;
	step = frame->interrupted ? cache_row_step(cache, frame->pc)
				  : find_step(cache, pc, &offset);
	offset = step ? step->slot_offset : 0;
	for (; likely(step && out < end); step = find_step(cache, pc, &offset)) {
		uintptr_t base = sp;

		if (unlikely(step->kind != STEP_FROM_SP)) {
			if (step->kind == STEP_ROOT) {
				*out++ = pc - 1;
				walk->count = out - walk->frames;
				return true;
			}
			if (step->kind == STEP_EMPTY || !can_read_directly(walker, fp_address))
				break;
			base = *(const any_word *)fp_address;
			if (logging)
				walker_log(walker, (const uintptr_t *)fp_address, base);
			if (base % WORD || base < sp)
				break;
		}
		uintptr_t slot = opaque(base) + offset;
		if (unlikely(slot - low > span))
			break;
		if (!logging)
			cache->trail[(size_t)(out - first) % COUNT_OF(cache->trail)] =
				step_home(pc);
		*out++ = pc - 1;
		pc = *(const any_word *)(base + offset);
		if (logging)
			walker_log(walker, (const uintptr_t *)slot, pc);
		pc = arch_strip(pc);
		sp = slot + (intptr_t)step->cfa_words * WORD;
		fp_address = step->fp_words ? slot + (intptr_t)step->fp_words * WORD : fp_address;
	}

	if (out > first) {
		walk->count = out - walk->frames;
		frame->pc = pc;
		frame->interrupted = false;
		frame->known = 0;
		frame_set_value(frame, UNWIND_SP, sp);
		if (fp_address)
			frame_set_saved(frame, UNWIND_FP, fp_address);
	}
	return false;
}

/* Functions of their own, so that each loop has all the processor's registers. */
__attribute__((noinline)) static bool take_steps_logging(struct walker *walker, struct frame *frame)
{
	return take_steps(walker, frame, true);
}

__attribute__((noinline)) static bool take_steps_silently(struct walker *walker,
							  struct frame *frame)
{
	return take_steps(walker, frame, false);
}

/* Adds the frame to the path and returns its row, or NULL if the path is full. */
static const struct row *enter_frame(struct walker *walker, const struct frame *frame)
{
	struct unwind_walk *walk = walker->walk;

	if (walk->count == walk->capacity)
		return NULL;
	const struct row *row = walker_row(walker, frame);
	walk->frames[walk->count++] = row_is_landmark(row) ? frame->pc : frame_instruction(frame);
	return row;
}

/* Fiber libraries end their stacks with a null return address, and on POWER all stacks end so. */
static bool is_past_the_root(const struct walker *walker, const struct frame *frame,
			     const struct frame *caller)
{
	return !caller->pc && !caller->interrupted && !frame->interrupted &&
	       (ARCH_HAS_BACK_CHAIN || !on_stack(walker->target, frame_sp(frame)));
}

static void swap_frames(struct frame **a, struct frame **b)
{
	struct frame *first = *a;

	*a = *b;
	*b = first;
}

static enum unwind_end walk_quickly(struct walker *walker, struct frame *frame,
				    struct frame *caller)
{
	for (begin_pass(walker, frame);; swap_frames(&frame, &caller)) {
		if (walker->walk->input_capacity ? take_steps_logging(walker, frame)
						 : take_steps_silently(walker, frame))
			return UNWIND_COMPLETE;

		const struct row *row = enter_frame(walker, frame);
		if (!row)
			return UNWIND_TOO_DEEP;
		if (!frame->interrupted)
			cache_add_step(walker->cache, frame->pc);
		if (row_is_root(row))
			return UNWIND_COMPLETE;
		if (!walker_step(walker, frame, row, caller))
			return UNWIND_BAD_STACK;
		if (is_past_the_root(walker, frame, caller))
			return UNWIND_COMPLETE;
	}
}

static enum unwind_end walk_carefully(struct walker *walker, struct frame *frame,
				      struct frame *caller)
{
	for (begin_pass(walker, frame);; swap_frames(&frame, &caller)) {
		const struct row *row = enter_frame(walker, frame);
		if (!row)
			return UNWIND_TOO_DEEP;
		if (row_is_root(row))
			return UNWIND_COMPLETE;

		enum row_kind kind = row->row_kind;
		if (walker_step(walker, frame, row, caller)) {
			if (is_past_the_root(walker, frame, caller))
				return UNWIND_COMPLETE;
			if (walker_is_plausible(walker, caller))
				continue;
		}

		walker->walk->inputs_complete = false;
		enum guess guess = walker_guess(walker, frame, caller);
		if (guess != GUESS_CALLER)
			return guess == GUESS_ROOT ? UNWIND_COMPLETE : reason_for_failure(kind);
		walker->walk->guessed = true;
	}
}

/*
 * A sample finds the processor's caches cold, and each step would wait for the one before. Most of
 * its path is usually that of the last sample, whose steps can all be fetched at once.
 */
static void prefetch_trail(struct unwind_cache *cache)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < cache->trail_length; i++)
		__builtin_prefetch(step_at(cache, cache->trail[i], 0));
}

enum unwind_end unwind(const struct unwind_registers *registers, const struct unwind_target *target,
		       struct unwind_cache *cache, struct unwind_walk *walk)
{
	struct walker walker = { registers, target, cache, walk, GUESS_EFFORT };
	struct frame frames[2];

	if (registers->interrupted)
		prefetch_trail(cache);
	cache->stack_window.address = cache->code_window.address = 0;
	enum unwind_end end = walk_quickly(&walker, &frames[0], &frames[1]);
	if (unlikely(end != UNWIND_COMPLETE && end != UNWIND_TOO_DEEP))
		end = walk_carefully(&walker, &frames[0], &frames[1]);
	if (registers->interrupted)
		cache->trail_length = MIN(walk->count, COUNT_OF(cache->trail));
	return end;
}
