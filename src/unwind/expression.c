/* The DWARF stack machine (DWARF 5, section 2.5), as far as CFI may use it. */
#include "unwind/arch.h"
#include "unwind/cfi.h"
#include "unwind/walker.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_ABS = 0x19,
	OP_AND = 0x1a,
	OP_DIV = 0x1b,
	OP_MINUS = 0x1c,
	OP_MOD = 0x1d,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

enum {
	STEP_LIMIT = 200
};

/* Any fault fails `code`, which ends the evaluation. */
struct evaluation {
	struct walker *walker;
	const struct frame *frame;
	const uint8_t *start;
	struct cursor code;
	size_t depth;
	uint64_t stack[16];
};

static void push(struct evaluation *e, uint64_t value)
{
	if (e->depth < COUNT_OF(e->stack))
		e->stack[e->depth++] = value;
	else
		cursor_fail(&e->code);
}

static uint64_t pop(struct evaluation *e)
{
	return e->depth ? e->stack[--e->depth] : cursor_fail(&e->code);
}

static void pick(struct evaluation *e, size_t index)
{
	push(e, index < e->depth ? e->stack[e->depth - 1 - index] : cursor_fail(&e->code));
}

/* Moves the top entry below the `count` entries under it. */
static void sink(struct evaluation *e, size_t count)
{
	if (e->depth <= count) {
		cursor_fail(&e->code);
		return;
	}
	for (uint64_t *entry = &e->stack[e->depth - 1]; count--; entry--) {
		uint64_t upper = entry[0];
		entry[0] = entry[-1];
		entry[-1] = upper;
	}
}

static void push_register(struct evaluation *e, uint64_t column)
{
	uintptr_t value = 0;

	if (!walker_register(e->walker, e->frame, arch_register(column), &value) &&
	    !arch_pseudo_register(e->frame, column, &value))
		cursor_fail(&e->code);
	push(e, value + cursor_sleb(&e->code));
}

static void dereference(struct evaluation *e, size_t size)
{
	uintptr_t address = pop(e), value = 0;

	if (e->code.failed || size < 1 || size > WORD || !walker_read(e->walker, address, &value))
		cursor_fail(&e->code);
	else
		push(e, value & (UINT64_MAX >> (64 - 8 * size)));
}

static void push_constant(struct evaluation *e, uint8_t opcode)
{
	size_t size = 1 << (opcode - OP_CONST1U) / 2;
	uint64_t value = cursor_unsigned(&e->code, size);

	push(e, opcode % 2 ? (uint64_t)sign_extend(value, 8 * size) : value);
}

static void jump_if(struct evaluation *e, bool condition)
{
	int64_t distance = (int64_t)cursor_encoded(&e->code, ENCODING_S16);

	if (!condition || e->code.failed)
		return;
	if (distance < e->start - e->code.at || distance > e->code.end - e->code.at)
		cursor_fail(&e->code);
	else
		e->code.at += distance;
}

static uint64_t combine(struct evaluation *e, uint8_t opcode)
{
	uint64_t b = pop(e), a = pop(e);

	switch (opcode) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (b == UINT64_MAX) /* the one quotient that overflows would trap */
			return -a;
		return b ? (uint64_t)((int64_t)a / (int64_t)b) : cursor_fail(&e->code);
	case OP_MOD:
		return b ? a % b : cursor_fail(&e->code);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (int64_t)a >> MIN(b, 63);
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return (int64_t)a >= (int64_t)b;
	case OP_GT:
		return (int64_t)a > (int64_t)b;
	case OP_LE:
		return (int64_t)a <= (int64_t)b;
	case OP_LT:
		return (int64_t)a < (int64_t)b;
	default:
		return cursor_fail(&e->code);
	}
}

static uint64_t magnitude(uint64_t value)
{
	return (int64_t)value < 0 ? -value : value;
}

static void operate(struct evaluation *e, uint8_t opcode)
{
	switch (opcode) {
	case OP_LIT0 ... OP_LIT31:
		return push(e, opcode - OP_LIT0);
	case OP_CONST1U ... OP_CONST8S:
		return push_constant(e, opcode);
	case OP_CONSTU:
		return push(e, cursor_uleb(&e->code));
	case OP_CONSTS:
		return push(e, cursor_sleb(&e->code));
	case OP_BREG0 ... OP_BREG31:
		return push_register(e, opcode - OP_BREG0);
	case OP_BREGX:
		return push_register(e, cursor_uleb(&e->code));
	case OP_DEREF:
		return dereference(e, WORD);
	case OP_DEREF_SIZE:
		return dereference(e, cursor_u8(&e->code));
	case OP_DUP:
		return pick(e, 0);
	case OP_OVER:
		return pick(e, 1);
	case OP_PICK:
		return pick(e, cursor_u8(&e->code));
	case OP_DROP:
		return (void)pop(e);
	case OP_SWAP:
		return sink(e, 1);
	case OP_ROT:
		return sink(e, 2);
	case OP_ABS:
		return push(e, magnitude(pop(e)));
	case OP_NEG:
		return push(e, -pop(e));
	case OP_NOT:
		return push(e, ~pop(e));
	case OP_PLUS_UCONST:
		push(e, cursor_uleb(&e->code));
		return push(e, combine(e, OP_PLUS));
	case OP_SKIP:
		return jump_if(e, true);
	case OP_BRA:
		return jump_if(e, pop(e));
	case OP_NOP:
		return;
	default:
		return push(e, combine(e, opcode));
	}
}

bool walker_evaluate(struct walker *walker, const struct frame *frame, const uint8_t *expression,
		     const uintptr_t *cfa, uintptr_t *result)
{
	enum {
		LONGEST_ULEB = 10
	};
	struct cursor header = cursor_over(expression, LONGEST_ULEB);
	uint64_t size = cursor_uleb(&header);
	struct evaluation e;

	e.walker = walker;
	e.frame = frame;
	e.start = header.at;
	e.code = cursor_over(header.at, size);
	e.depth = 0;
	if (cfa)
		push(&e, *cfa);
	for (int steps = 0; cursor_left(&e.code); steps++) {
		if (steps == STEP_LIMIT)
			return false;
		operate(&e, cursor_u8(&e.code));
	}
	*result = pop(&e);
	return !e.code.failed;
}
