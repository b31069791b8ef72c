/* Ways to find a caller where CFI is missing or wrong, from the surest to the least sure. */
#include "unwind/arch.h"
#include "unwind/follow.h"
#include "unwind/lookup.h"

enum {
	ENTRY_CODE_SIZE = 160,
	SCAN_WORDS = 8192,
	SAVED_REGISTER_WORDS = 8,
	CONVINCING_DEPTH = 64,
};

bool walker_is_plausible(struct walker *walker, const struct frame *frame)
{
	return frame->interrupted || cache_has_step(walker->cache, frame->pc) ||
	       walker_is_foreign(walker, frame) || arch_follows_call(walker, frame->pc) ||
	       walker_row(walker, frame)->row_kind >= ROW_SIGNAL;
}

/* The dynamic loader runs constructors from its entry point, which has no CFI. */
static bool is_in_entry_code(struct walker *walker, const struct frame *frame)
{
	const struct unwind_target *target = walker->target;
	const struct unwind_module *module = target->find_module(target->context, frame->pc);

	return module && module->entry && frame->pc - module->entry < ENTRY_CODE_SIZE;
}

/* The frame pointer points at the caller's, and the return address lies above that. */
static bool follow_frame_pointer(struct walker *walker, const struct frame *frame,
				 struct frame *caller)
{
	uintptr_t fp;

	if (!walker_register(walker, frame, UNWIND_FP, &fp) || fp < frame_sp(frame))
		return false;
	frame_set_saved(caller, UNWIND_FP, fp);
	frame_set_value(caller, UNWIND_SP, fp + 2 * WORD);
	return walker_read(walker, fp + WORD, &caller->pc);
}

/* Every frame starts with a pointer to the next, and holds its own return point two words on. */
static bool follow_back_chain(struct walker *walker, const struct frame *frame,
			      struct frame *caller)
{
	uintptr_t sp;

	if (!walker_read(walker, frame_sp(frame), &sp))
		return false;
	frame_set_value(caller, UNWIND_SP, sp);
	return !sp || (sp > frame_sp(frame) && walker_read(walker, sp + 2 * WORD, &caller->pc));
}

static enum guess follow_chain(struct walker *walker, const struct frame *frame,
			       struct frame *caller)
{
	CLEAR(caller);
	if (!(ARCH_HAS_BACK_CHAIN ? follow_back_chain : follow_frame_pointer)(walker, frame,
									      caller))
		return GUESS_NONE;
	if (ARCH_HAS_BACK_CHAIN && !caller->pc && !frame->interrupted)
		return GUESS_ROOT;
	caller->pc = arch_strip(caller->pc);
	return walker_is_plausible(walker, caller) ? GUESS_CALLER : GUESS_NONE;
}

bool walker_leads_to_root(struct walker *walker, const struct frame *start)
{
	struct frame frames[2];
	const struct frame *frame = start;

	for (int depth = 0; depth < CONVINCING_DEPTH; depth++) {
		const struct row *row = walker_row(walker, frame);

		walker->effort -= 10;
		if (row_is_root(row) || walker_is_foreign(walker, frame))
			return true;
		if (!walker_step(walker, frame, row, &frames[depth % 2]))
			return row->row_kind == ROW_MISSING && is_in_entry_code(walker, frame);
		frame = &frames[depth % 2];
	}
	return true;
}

/* The caller may need its frame pointer, which is either untouched or saved near `slot`. */
static bool is_return_slot(struct walker *walker, const struct frame *frame, uintptr_t slot,
			   struct frame *caller)
{
	COPY(caller, frame);
	caller->interrupted = false;
	frame_forget(caller, UNWIND_LINK);
	frame_set_value(caller, UNWIND_SP, slot + WORD);
	if (!walker_read(walker, slot, &caller->pc) ||
	    !walker->target->find_module(walker->target->context, caller->pc) ||
	    !arch_follows_call(walker, caller->pc))
		return false;

	for (int i = 1; !walker_leads_to_root(walker, caller); i++) {
		if (i > SAVED_REGISTER_WORDS || slot - i * WORD < frame_sp(frame))
			return false;
		frame_set_saved(caller, UNWIND_FP, slot - i * WORD);
	}
	return true;
}

/* Only where a call pushes its return address does the slot give the caller's stack pointer. */
static bool scan_stack(struct walker *walker, const struct frame *frame, struct frame *caller)
{
	uintptr_t slot = frame_sp(frame), word;

	for (int i = 0; ARCH_CALLS_PUSH && i < SCAN_WORDS; i++, slot += WORD) {
		if (walker->effort-- <= 0 || !walker_read(walker, slot, &word))
			return false;
		if (is_return_slot(walker, frame, slot, caller))
			return true;
	}
	return false;
}

enum guess walker_guess(struct walker *walker, const struct frame *frame, struct frame *caller)
{
	if (follow_to_return(walker, frame, caller))
		return GUESS_CALLER;
	if (is_in_entry_code(walker, frame))
		return GUESS_ROOT;

	enum guess guess = follow_chain(walker, frame, caller);
	return guess == GUESS_NONE && scan_stack(walker, frame, caller) ? GUESS_CALLER : guess;
}
