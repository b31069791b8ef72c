#include "runtime/jvm/signal/walk.h"

#include <string.h>

#include "runtime/jvm/signal/steps.h"

/* Moves `registers` from generated code to the native code that entered it. */
static enum unwind_end walk_generated(struct reader *reader, struct unwind_registers *registers)
{
	struct unwind_walk *walk = reader->walk;
	struct jvm_frame frame = { registers->pc, registers->value[UNWIND_SP],
				   registers->value[UNWIND_FP], code_at(reader, registers->pc),
				   registers->interrupted ? registers : NULL };
	struct jvm_step step;

	reader_depend_on(reader, (uintptr_t)&hotspot.class_generation);
	do {
		bool found = jvm_step(reader, frame, &step);
		if (walk->count + step.count > walk->capacity)
			return UNWIND_TOO_DEEP;
		memcpy(walk->frames + walk->count, step.frames, step.count * sizeof *step.frames);
		walk->count += step.count;
		if (!found || step.caller.sp < frame.sp + !frame.interrupted)
			return UNWIND_BAD_STACK;
		frame = step.caller;
	} while (frame.code.kind != CODE_NATIVE);

	registers->pc = frame.pc;
	registers->value[UNWIND_SP] = frame.sp;
	registers->value[UNWIND_FP] = frame.fp;
	registers->known = UNWIND_BIT(UNWIND_SP) | UNWIND_BIT(UNWIND_FP);
	registers->interrupted = false;
	return UNWIND_FOREIGN_CODE;
}

/* Adds native frames to `walk`. `from` was computed from its inputs, and so is none itself. */
static enum unwind_end walk_on(struct thread *thread, const struct unwind_registers *from,
			       const struct unwind_target *target, struct unwind_walk *walk)
{
	struct unwind_walk part = { .frames = walk->frames + walk->count,
				    .capacity = walk->capacity - walk->count,
				    .foreign = walk->foreign };

	if (walk->inputs) {
		part.inputs = walk->inputs + walk->input_count;
		part.input_capacity = walk->input_capacity - walk->input_count;
	}
	enum unwind_end end = unwind(from, target, &thread->unwind_cache, &part);
	for (size_t i = 0; walk->inputs && i < part.input_count; i++)
		if ((uintptr_t)part.inputs[i].address - (uintptr_t)from >= sizeof *from)
			walk->inputs[walk->input_count++] = part.inputs[i];
	walk->count += part.count;
	walk->guessed |= part.guessed;
	walk->inputs_complete &= part.inputs_complete;
	return end;
}

enum unwind_end jvm_unwind(struct thread *thread, const struct unwind_registers *registers,
			   const struct unwind_target *target, struct unwind_walk *walk)
{
	struct unwind_target mixed = *target;
	struct unwind_registers handed_over;
	struct reader reader;

	if (reader_start(&reader, thread, target, walk))
		mixed.foreign_code = reader.code_cache;
	walk->foreign = &handed_over;

	enum unwind_end end = unwind(registers, &mixed, &thread->unwind_cache, walk);
	while (end == UNWIND_FOREIGN_CODE) {
		struct unwind_registers resumed = handed_over;
		end = walk_generated(&reader, &resumed);
		if (end == UNWIND_FOREIGN_CODE)
			end = walk_on(thread, &resumed, &mixed, walk);
	}
	walk->foreign = NULL;
	walk->inputs_complete &= end == UNWIND_COMPLETE;
	return end;
}
