/* One step from a frame to its caller, by any row. */
#include "unwind/arch.h"
#include "unwind/walker.h"

static bool find_cfa(struct walker *walker, const struct frame *frame, const struct row *row,
		     uintptr_t *cfa)
{
	if (row->cfa_expression)
		return walker_evaluate(walker, frame, row->base + row->cfa_expression, NULL, cfa);
	if (!walker_register(walker, frame, row->cfa_register, cfa))
		return false;
	*cfa += row->cfa_offset;
	return true;
}

/*
 * GCC finds a realigned frame's saved registers through the frame pointer, and still says so after
 * the epilogue has restored them all. Their addresses then lie outside the frame.
 */
static bool is_restored_already(const struct frame *frame, const struct row *row, uintptr_t cfa,
				uintptr_t address)
{
	return frame->interrupted && row->row_kind == ROW_CALL && !row->cfa_expression &&
	       (address >= cfa || address < frame_sp(frame) - UNWIND_RED_ZONE);
}

static void apply_rule(struct walker *walker, const struct frame *frame, const struct row *row,
		       unsigned number, uintptr_t cfa, struct frame *caller)
{
	enum rule_kind kind = row->kind[number];
	int32_t operand = row->operand[number];
	uintptr_t word = cfa + operand;
	bool saved = kind == RULE_AT_OFFSET || kind == RULE_AT_EXPRESSION;
	bool known = kind != RULE_UNDEFINED;

	/* CFI goes on naming a register's slot after the epilogue has popped it. */
	if (kind == RULE_AT_OFFSET && walker->target->lacks_red_zone && word < frame_sp(frame))
		return;
	if (kind == RULE_IN_REGISTER) {
		known = operand != ROW_NO_REGISTER && (frame->known & UNWIND_BIT(operand));
		saved = known && (frame->saved & UNWIND_BIT(operand));
		word = known ? frame->word[operand] : 0;
	} else if (kind == RULE_AT_EXPRESSION || kind == RULE_IS_EXPRESSION) {
		known = walker_evaluate(walker, frame, row->base + operand, &cfa, &word);
		if (known && saved && is_restored_already(frame, row, cfa, word))
			return;
	}

	if (!known)
		frame_forget(caller, number);
	else if (saved)
		frame_set_saved(caller, number, word);
	else
		frame_set_value(caller, number, word);
}

static bool load_sp(struct walker *walker, struct frame *frame)
{
	uintptr_t sp;

	if (!walker_register(walker, frame, UNWIND_SP, &sp))
		return false;
	frame_set_value(frame, UNWIND_SP, sp);
	return true;
}

static bool step_by_rules(struct walker *walker, const struct frame *frame, const struct row *row,
			  struct frame *caller)
{
	uintptr_t cfa, pc;

	if (!find_cfa(walker, frame, row, &cfa))
		return false;
	COPY(caller, frame);
	frame_set_value(caller, UNWIND_SP, cfa);
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		if (row->kind[number] != RULE_SAME)
			apply_rule(walker, frame, row, number, cfa, caller);
	if (!load_sp(walker, caller) || !walker_register(walker, caller, row->return_register, &pc))
		return false;
	frame_forget(caller, row->return_register);
	caller->pc = arch_strip(pc);
	caller->interrupted = row->row_kind == ROW_SIGNAL;

	/* Only these may change stacks. A frame is empty only while its return address is not in
	 * it. */
	if (caller->interrupted || row->kind[UNWIND_SP] != RULE_SAME)
		return true;
	return cfa > frame_sp(frame) ||
	       (cfa == frame_sp(frame) && row->kind[row->return_register] != RULE_AT_OFFSET) ||
	       (cfa == frame_sp(frame) && row->operand[row->return_register] >= 0);
}

static bool step_out_of_signal(struct walker *walker, const struct frame *frame,
			       const struct row *row, struct frame *caller)
{
	uintptr_t context = frame_sp(frame) + row->cfa_offset;

	caller->known = caller->saved = 0;
	caller->interrupted = true;
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		frame_set_saved(caller, number, context + arch_context_offset(number));
	return load_sp(walker, caller) &&
	       walker_read(walker, context + ARCH_CONTEXT_PC, &caller->pc);
}

bool walker_step(struct walker *walker, const struct frame *frame, const struct row *row,
		 struct frame *caller)
{
	if (row->row_kind == ROW_CALL || row->row_kind == ROW_SIGNAL)
		return step_by_rules(walker, frame, row, caller);
	return row->row_kind == ROW_SIGRETURN && step_out_of_signal(walker, frame, row, caller);
}

void unwind_registers_from_context(struct unwind_registers *registers, const void *ucontext)
{
	const uint8_t *context = ucontext;

#pragma GCC unroll 40
	for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++)
		registers->value[number] =
			*(const any_word *)(context + arch_context_offset(number));
	registers->pc = *(const any_word *)(context + ARCH_CONTEXT_PC);
	registers->known = UNWIND_BIT(UNWIND_REGISTER_COUNT) - 1;
	registers->interrupted = true;
}
