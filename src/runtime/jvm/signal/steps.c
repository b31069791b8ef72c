#include "runtime/jvm/signal/steps.h"

#include <string.h>

#include "runtime/jvm/signal/methods.h"
#include "runtime/signal/modules.h"

#define WORD ((intptr_t)sizeof(uintptr_t))

/* The interpreter passes its caller's stack pointer in r13, and then keeps the bytecode's there. */
enum {
	RAX = 0,
	RBX = 3,
	R13 = 13
};

/* An interpreted frame, in words from its frame pointer. */
enum {
	CALLER_SP_SLOT = -1,
	METHOD_SLOT = -3
};

enum {
	LOOKAHEAD = 2,		  /* frames that must follow a doubtful one */
	STUB_PUSH_LIMIT = 16,	  /* words */
	ARGUMENT_LIMIT = 1 << 17, /* words between a frame and its caller's: arguments and locals */
	SEARCH_LIMIT = 1024,	  /* words */
	PROLOGUE_LIMIT = 160,	  /* bytes */
	EPILOGUE_LIMIT = 32,	  /* bytes */
};

static struct jvm_frame frame_of(struct reader *reader, uintptr_t pc, uintptr_t sp, uintptr_t fp)
{
	return (struct jvm_frame){ pc, sp, fp, code_at(reader, pc) };
}

/* The caller whose return address is in `slot`, with the frame pointer still in its register. */
static struct jvm_frame returning_by(struct reader *reader, uintptr_t slot, uintptr_t fp)
{
	return frame_of(reader, read_stack(reader, slot), slot + WORD, fp);
}

/* The same, with the frame pointer saved below the slot. */
static struct jvm_frame returning_from(struct reader *reader, uintptr_t slot)
{
	return returning_by(reader, slot, read_stack(reader, slot - WORD));
}

static bool is_shortly_above(uintptr_t address, uintptr_t sp)
{
	return address - sp < ARGUMENT_LIMIT * WORD && address % WORD == 0;
}

static bool has_interpreted_frame(const struct jvm_frame *frame)
{
	return is_shortly_above(frame->fp + hotspot.bcp_slot * WORD, frame->sp);
}

static uintptr_t interpreted_frame(struct reader *reader, const struct jvm_frame *frame)
{
	if (!has_interpreted_frame(frame) ||
	    !is_shortly_above(read_stack(reader, frame->fp + CALLER_SP_SLOT * WORD), frame->fp))
		return 0;

	uintptr_t method = read_stack(reader, frame->fp + METHOD_SLOT * WORD);
	uintptr_t bcp = frame->interrupted ? frame->interrupted->value[R13] : 0;
	uintptr_t running = bcp > UINT16_MAX ? method_frame(reader, method, bcp) : 0;
	return running
		       ?: method_frame(reader, method,
				       read_stack(reader, frame->fp + hotspot.bcp_slot * WORD));
}

/* A frame that is to be deoptimised returns to a stub, and keeps its real return address. */
static uintptr_t original_pc(struct reader *reader, const struct jvm_frame *frame)
{
	if (frame->pc < frame->code.end)
		return frame->pc;

	uintptr_t slot = frame->sp + member_value(frame->code.blob, hotspot.original_pc_offset);
	uintptr_t pc = read_stack(reader, slot);
	return pc >= frame->code.start && pc <= frame->code.end ? pc : frame->pc;
}

/* `call rel32`, or `call` through a register or memory. */
static bool follows_call(struct reader *reader, uintptr_t pc)
{
	const uint8_t *end = read_bytes(reader, pc - 7, 7);

	if (!end)
		return false;
	end += 7;
	for (int length = 2; length <= 7; length++)
		if (end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10)
			return true;
	return end[-5] == 0xe8;
}

/* Of a complete frame. */
static struct jvm_frame plain_caller(struct reader *reader, const struct jvm_frame *frame)
{
	if (frame->code.frame_size)
		return returning_from(reader, frame->sp + frame->code.frame_size - WORD);
	if (!is_shortly_above(frame->fp, frame->sp))
		return (struct jvm_frame){ 0 };

	struct jvm_frame caller = returning_from(reader, frame->fp + WORD);
	if (frame->code.kind == CODE_INTERPRETER)
		caller.sp = MAX(caller.sp, read_stack(reader, frame->fp + CALLER_SP_SLOT * WORD));
	return caller;
}

/* Whether a call from generated code can have left this frame, and `depth` more above it. */
static bool is_credible(struct reader *reader, struct jvm_frame frame, int depth)
{
	for (;; frame = plain_caller(reader, &frame)) {
		if (frame.code.kind == CODE_NATIVE)
			return false;
		if (frame.code.kind == CODE_ENTRY)
			return is_shortly_above(frame.fp, frame.sp);
		if (frame.code.kind == CODE_INTERPRETER)
			return interpreted_frame(reader, &frame);
		if (!follows_call(reader, frame.code.kind == CODE_COMPILED
						  ? original_pc(reader, &frame)
						  : frame.pc))
			return false;
		if (!depth--)
			return true;
	}
}

static bool accept(struct reader *reader, struct jvm_frame caller, struct jvm_step *step)
{
	step->caller = caller;
	reader->in_doubt = true;
	bool credible = is_credible(reader, caller, LOOKAHEAD);
	reader->in_doubt = false;
	return credible;
}

static bool accept_native(struct reader *reader, struct jvm_frame caller, struct jvm_step *step)
{
	step->caller = caller;
	return caller.pc && !reader_heap_at(reader, caller.pc) &&
	       module_at(reader->thread, caller.pc) && follows_call(reader, caller.pc);
}

/* The caller of a frame that has pushed nothing, or only the frame pointer. */
static bool leave_frameless(struct reader *reader, const struct jvm_frame *frame,
			    struct jvm_step *step)
{
	return accept(reader, returning_by(reader, frame->sp, frame->fp), step) ||
	       accept(reader, returning_from(reader, frame->sp + WORD), step);
}

/* Between two frames, the caller's stack pointer is in a register, and its pc may be too. */
static bool leave_handover(struct reader *reader, const struct jvm_frame *frame,
			   unsigned sp_register, unsigned pc_register, struct jvm_step *step)
{
	uintptr_t sp = frame->interrupted->value[sp_register];
	uintptr_t top = read_stack(reader, frame->sp);
	uintptr_t pcs[] = { frame->interrupted->value[pc_register], top,
			    top == frame->fp ? read_stack(reader, frame->sp + WORD) : 0 };

	for (size_t i = 0; is_shortly_above(sp, frame->sp) && i < COUNT_OF(pcs); i++)
		if (accept(reader, frame_of(reader, pcs[i], sp, frame->fp), step))
			return true;
	return false;
}

static bool leave_interpreter(struct reader *reader, const struct jvm_frame *frame,
			      struct jvm_step *step)
{
	if (frame->interrupted) {
		if (frame->fp - frame->sp < (uintptr_t)(-hotspot.bcp_slot * WORD)) {
			struct jvm_frame caller = plain_caller(reader, frame);
			if (frame->fp == frame->sp)
				caller.sp = frame->interrupted->value[R13];
			if (caller.sp > frame->sp && accept(reader, caller, step))
				return true;
		}
		if (leave_handover(reader, frame, R13, RAX, step) ||
		    leave_handover(reader, frame, RBX, R13, step))
			return true;
	}
	reader->in_doubt = frame->interrupted;
	step->frames[0] = interpreted_frame(reader, frame);
	reader->in_doubt = false;
	step->count = step->frames[0] != 0;
	if (!step->count)
		return frame->interrupted && leave_frameless(reader, frame, step);
	step->caller = plain_caller(reader, frame);
	return is_credible(reader, step->caller, 0);
}

/* The length of `add rsp, N` or `sub rsp, N` at `at`, or 0. */
static size_t stack_move_length(const uint8_t *at, bool grows)
{
	if (at[0] != 0x48 || at[2] != (grows ? 0xec : 0xc4))
		return 0;
	return at[1] == 0x83 ? 4 : at[1] == 0x81 ? 7 : 0;
}

enum frame_state {
	FRAME_COMPLETE,
	FRAME_UNLINKED, /* it has its size, but the frame pointer is yet to be saved in it */
	FRAME_ABSENT	/* but for, perhaps, the frame pointer */
};

static enum frame_state state_in_prologue(struct reader *reader, const struct jvm_frame *frame)
{
	size_t size = MIN(frame->pc - frame->code.start, PROLOGUE_LIMIT);
	const uint8_t *bytes = read_bytes(reader, frame->pc - size, size + 4);

	for (size_t i = 0; bytes && i < size; i++)
		if (stack_move_length(bytes + i, true))
			return memcmp(bytes + size, "\x48\x89", 2) == 0 &&
					       (bytes[size + 2] & 0x3f) == 0x2c
				       ? FRAME_UNLINKED
				       : FRAME_COMPLETE;
	return FRAME_ABSENT;
}

/* An epilogue is `add rsp, N; pop rbp` or `leave`, a check for a safepoint, and `ret`. */
static enum frame_state state_in_body(struct reader *reader, uintptr_t pc)
{
	const uint8_t *bytes = read_bytes(reader, pc - EPILOGUE_LIMIT, EPILOGUE_LIMIT + 8);

	if (!bytes)
		return FRAME_COMPLETE;
	for (size_t i = EPILOGUE_LIMIT; i--;) {
		size_t pop = i + stack_move_length(bytes + i, false);
		if (pop > i && pop <= EPILOGUE_LIMIT && bytes[pop] == 0x5d)
			return FRAME_ABSENT;
		if (bytes[i] == 0xc3)
			break;
	}
	return bytes[EPILOGUE_LIMIT] == 0xc3 ? FRAME_ABSENT : FRAME_COMPLETE;
}

static enum frame_state state_of(struct reader *reader, const struct jvm_frame *frame)
{
	if (!frame->interrupted)
		return FRAME_COMPLETE;
	if (frame->pc - frame->code.start < member_value(frame->code.blob, hotspot.frame_complete))
		return state_in_prologue(reader, frame);
	return state_in_body(reader, frame->pc);
}

/* On the way to the interpreter, a stub makes room for arguments and moves the return address. */
static bool has_moved_return_address(struct reader *reader, const struct jvm_frame *frame)
{
	uintptr_t sp = frame->interrupted->value[R13];

	return is_shortly_above(sp, frame->sp + WORD) &&
	       read_stack(reader, sp - WORD) == read_stack(reader, frame->sp);
}

/* Stubs push a few registers, build a frame of a known size, or keep a frame pointer. */
static bool leave_stub(struct reader *reader, const struct jvm_frame *frame, struct jvm_step *step)
{
	struct jvm_frame by_fp = *frame;

	by_fp.code.frame_size = 0;
	if (frame->interrupted &&
	    ((!has_moved_return_address(reader, frame) && leave_frameless(reader, frame, step)) ||
	     leave_handover(reader, frame, R13, RAX, step)))
		return true;
	if (frame->code.frame_size) {
		/* One that stops a thread for a safepoint was not called. */
		step->caller = plain_caller(reader, frame);
		if (accept(reader, step->caller, step) ||
		    (!frame->interrupted && step->caller.code.kind == CODE_COMPILED))
			return true;
	}
	for (uintptr_t slot = frame->sp;
	     slot < frame->sp + STUB_PUSH_LIMIT * WORD && slot != frame->fp; slot += WORD)
		if (accept(reader, returning_by(reader, slot, frame->fp), step))
			return true;
	/* The barrier at a method's entry pushes a word before the frame pointer. */
	return accept(reader, plain_caller(reader, &by_fp), step) ||
	       accept(reader,
		      returning_by(reader, frame->fp + 2 * WORD, read_stack(reader, frame->fp)),
		      step) ||
	       accept_native(reader, returning_by(reader, frame->sp, frame->fp), step) ||
	       accept_native(reader, plain_caller(reader, &by_fp), step);
}

static bool leave_compiled(struct reader *reader, const struct jvm_frame *frame,
			   struct jvm_step *step)
{
	enum frame_state state = state_of(reader, frame);
	uintptr_t pc = frame->interrupted ? frame->pc : original_pc(reader, frame);

	step->count = compiled_frames(reader, &frame->code, pc, step->frames);
	if (!frame->code.frame_size) /* it only links a method handle */
		return leave_stub(reader, frame, step);
	if (state == FRAME_ABSENT && leave_frameless(reader, frame, step))
		return true;
	step->caller = plain_caller(reader, frame);
	if (state == FRAME_UNLINKED)
		step->caller.fp = frame->fp;
	/* A thread that stops for a safepoint as it returns has given up its frame too. */
	return (frame->interrupted ? accept(reader, step->caller, step)
				   : is_credible(reader, step->caller, 0)) ||
	       leave_frameless(reader, frame, step);
}

/* For frames that have moved the stack pointer, and for the lowest of a virtual thread. */
static bool search_stack(struct reader *reader, const struct jvm_frame *frame,
			 struct jvm_step *step)
{
	bool has_frame = frame->code.kind == CODE_COMPILED && !frame->interrupted;
	uintptr_t slot = frame->sp + (has_frame ? frame->code.frame_size : 0);

	reader->walk->guessed = true;
	reader->walk->inputs_complete = false;
	for (int left = SEARCH_LIMIT; left; left--, slot += WORD)
		if (accept(reader, returning_from(reader, slot), step) ||
		    accept(reader, returning_by(reader, slot, frame->fp), step))
			return true;
	return false;
}

bool jvm_step(struct reader *reader, struct jvm_frame frame, struct jvm_step *step)
{
	bool found = false;

	step->count = 0;
	if (frame.interrupted && frame.code.kind == CODE_COMPILED && frame.pc >= frame.code.end)
		frame.code = (struct code){ CODE_STUB };
	switch (frame.code.kind) {
	case CODE_ENTRY:
		step->caller = plain_caller(reader, &frame);
		return step->caller.pc;
	case CODE_INTERPRETER:
		found = leave_interpreter(reader, &frame, step);
		break;
	case CODE_COMPILED:
		found = leave_compiled(reader, &frame, step);
		break;
	default:
		found = leave_stub(reader, &frame, step);
	}
	return found || search_stack(reader, &frame, step);
}
