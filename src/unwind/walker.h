/* The state of one walk, and the steps that its parts share. */
#pragma once

#include "base/cursor.h"
#include "unwind/bytes.h"
#include "unwind/unwind.h"

struct walker {
	const struct unwind_registers *start;
	const struct unwind_target *target;
	struct unwind_cache *cache;
	struct unwind_walk *walk;
	bool dropped_registers; /* by taking a cached step */
	long effort; /* what guesses may still spend, in instructions followed or words tried */
};

/* Saved registers are loaded only when needed, so that a walk has few inputs. */
struct frame {
	uintptr_t pc;
	bool interrupted;
	uint64_t known;
	uint64_t saved; /* these words are the addresses of the values; never the stack pointer */
	uintptr_t word[UNWIND_REGISTER_COUNT];
};

static inline uintptr_t frame_sp(const struct frame *frame)
{
	return frame->word[UNWIND_SP];
}

/* An address inside the instruction that the frame is executing. */
static inline uintptr_t frame_instruction(const struct frame *frame)
{
	return frame->pc - !frame->interrupted;
}

static inline void frame_set_value(struct frame *frame, unsigned number, uintptr_t value)
{
	frame->word[number] = value;
	frame->known |= UNWIND_BIT(number);
	frame->saved &= ~UNWIND_BIT(number);
}

static inline void frame_set_saved(struct frame *frame, unsigned number, uintptr_t address)
{
	frame->word[number] = address;
	frame->known |= UNWIND_BIT(number);
	frame->saved |= UNWIND_BIT(number);
}

static inline void frame_forget(struct frame *frame, unsigned number)
{
	frame->known &= ~UNWIND_BIT(number);
}

static inline bool walker_is_foreign(const struct walker *walker, const struct frame *frame)
{
	return unwind_range_holds(&walker->target->foreign_code, frame->pc);
}

/* memory.c: all reads of the target. */

static inline bool on_stack(const struct unwind_target *target, uintptr_t address)
{
	return address >= target->stack_low && address < (target->stack_high & -(uintptr_t)WORD) &&
	       address % WORD == 0;
}

static inline bool can_read_directly(const struct walker *walker, uintptr_t address)
{
	return on_stack(walker->target, address) ||
	       (address - (uintptr_t)walker->start->value < sizeof walker->start->value &&
		address % WORD == 0);
}

static inline void walker_log(struct walker *walker, const uintptr_t *address, uintptr_t value)
{
	unwind_walk_log(walker->walk, address, value);
}

bool walker_read(struct walker *walker, uintptr_t address, uintptr_t *value);
bool walker_register(struct walker *walker, const struct frame *frame, uint64_t number,
		     uintptr_t *value);

/* A reader of instructions, which remembers the segment that it is in. Start it as zero. */
struct code_reader {
	struct unwind_range segment;
	uint8_t copy[16];
};

/* Up to 16 bytes at `address`, good until the reader's next use; fewer where memory ends. */
struct cursor walker_code(struct walker *walker, struct code_reader *reader, uintptr_t address);

bool walker_code_is(struct walker *walker, uintptr_t address, const void *bytes, size_t size);

/* A four-byte instruction, or 0 if there is none. */
uint32_t walker_instruction(struct walker *walker, uintptr_t address);

/* cache.c */

/* The row for a frame, good until the next call. */
const struct row *walker_row(struct walker *walker, const struct frame *frame);

/* expression.c */

/* Evaluates one of a row's DWARF expressions. Its stack starts with `cfa`, if not NULL. */
bool walker_evaluate(struct walker *walker, const struct frame *frame, const uint8_t *expression,
		     const uintptr_t *cfa, uintptr_t *result);

/* quick.c */

/* Adds frames and moves `frame` outwards for as long as cached steps do. True at the root. */
bool walker_take_steps(struct walker *walker, struct frame *frame);

/* step.c */

/* Finds the caller of `frame` by `row`. Returns false if the row leads nowhere. */
bool walker_step(struct walker *walker, const struct frame *frame, const struct row *row,
		 struct frame *caller);

static inline bool row_is_root(const struct row *row)
{
	return row->row_kind == ROW_ROOT || row->row_kind == ROW_PLANTED_ROOT;
}

static inline bool row_is_landmark(const struct row *row)
{
	return row->row_kind == ROW_SIGRETURN || row->row_kind == ROW_PLANTED_ROOT;
}

/* guess.c */

enum guess {
	GUESS_NONE,
	GUESS_CALLER,
	GUESS_ROOT
};

/* Could a call, or the kernel, have left this frame's pc as a return address? */
bool walker_is_plausible(struct walker *walker, const struct frame *frame);

/* Does CFI alone lead from this frame to a root, or at least a long way? */
bool walker_leads_to_root(struct walker *walker, const struct frame *start);

/* Looks for the caller of a frame whose CFI is missing or wrong. */
enum guess walker_guess(struct walker *walker, const struct frame *frame, struct frame *caller);
