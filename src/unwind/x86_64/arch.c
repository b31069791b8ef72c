#include "unwind/arch.h"

#include "unwind/follow.h"
#include "unwind/x86_64/decode.h"

/* glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
#define START_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
#define ENDBR64 "\xf3\x0f\x1e\xfa"

const struct landmark arch_landmarks[] = {
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	LANDMARK("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", .row_kind = ROW_SIGRETURN),
	LANDMARK(START_CONTEXT, .row_kind = ROW_PLANTED_ROOT),
	LANDMARK(ENDBR64 START_CONTEXT, .row_kind = ROW_PLANTED_ROOT),
	{ .size = 0 },
};

static bool is_call(const struct x86_instruction *instruction)
{
	return instruction->map == 0 &&
	       (instruction->opcode == 0xe8 ||
		(instruction->opcode == 0xff && instruction->reg % 8 == 2));
}

bool arch_follows_call(struct walker *walker, uintptr_t return_address)
{
	static const uint8_t lengths[] = { 5, 2, 6, 3, 4, 7 }; /* less prefixes, commonest first */
	struct code_reader reader = { 0 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		struct cursor code = walker_code(walker, &reader, return_address - lengths[i]);
		const uint8_t *start = code.at;
		struct x86_instruction instruction;

		x86_decode(&code, &instruction);
		if (!code.failed && code.at - start == lengths[i] && is_call(&instruction))
			return true;
	}
	return false;
}

static unsigned dwarf_number(uint8_t number)
{
	static const uint8_t first_eight[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return number < 8 ? first_eight[number] : number;
}

static void push(struct machine *machine, struct content content)
{
	struct content sp = plus(machine_get(machine, UNWIND_SP), -WORD);

	machine_set(machine, UNWIND_SP, sp);
	machine_store(machine, sp, content);
}

static struct content pop(struct machine *machine)
{
	struct content sp = machine_get(machine, UNWIND_SP);

	machine_set(machine, UNWIND_SP, plus(sp, WORD));
	return machine_load(machine, sp);
}

static struct content address_of(struct machine *machine, const struct x86_instruction *in)
{
	return plus(machine_get(machine, dwarf_number(in->base)), in->displacement);
}

/* The ModRM byte's operand that may be memory. Narrower values than a word are not followed. */
static struct content get_operand(struct machine *machine, const struct x86_instruction *in)
{
	if (!in->is_wide)
		return UNKNOWN;
	if (in->mode == X86_REGISTER_OPERAND)
		return machine_get(machine, dwarf_number(in->base));
	return machine_load(machine, address_of(machine, in));
}

static void set_operand(struct machine *machine, const struct x86_instruction *in,
			struct content content)
{
	if (in->mode == X86_REGISTER_OPERAND)
		machine_set(machine, dwarf_number(in->base), in->is_wide ? content : UNKNOWN);
	else if (in->is_wide)
		machine_store(machine, address_of(machine, in), content);
}

/* Follows the arithmetic that prologues and epilogues do on registers. */
static void calculate(struct machine *machine, const struct x86_instruction *in, unsigned operation,
		      struct content right)
{
	enum {
		ADD = 0,
		AND = 4,
		SUBTRACT = 5,
		CMP = 7
	};

	if (operation == CMP || in->mode != X86_REGISTER_OPERAND)
		return;
	struct content result = get_operand(machine, in);
	result.known &= right.known;
	if (operation == ADD)
		result.value += right.value;
	else if (operation == SUBTRACT)
		result.value -= right.value;
	else if (operation == AND)
		result.value &= right.value;
	else
		result.known = false;
	set_operand(machine, in, result);
}

static void execute_move(struct machine *machine, const struct x86_instruction *in)
{
	unsigned reg = dwarf_number(in->reg);

	switch (in->opcode) {
	case 0x01: /* add, sub */
	case 0x29:
		return calculate(machine, in, in->opcode / 8, machine_get(machine, reg));
	case 0x50 ... 0x57:
		return push(machine, machine_get(machine, dwarf_number(in->base)));
	case 0x58 ... 0x5f:
		return machine_set(machine, dwarf_number(in->base), pop(machine));
	case 0x68: /* push an immediate, or the flags */
	case 0x6a:
	case 0x9c:
		return push(machine, UNKNOWN);
	case 0x8f: /* pop to memory, or the flags */
	case 0x9d:
		return (void)pop(machine);
	case 0x81:
	case 0x83:
		return calculate(machine, in, in->reg % 8, known(in->immediate));
	case 0x89:
		return set_operand(machine, in, machine_get(machine, reg));
	case 0x8b:
		return machine_set(machine, reg, get_operand(machine, in));
	case 0x8d:
		return machine_set(machine, reg, in->is_wide ? address_of(machine, in) : UNKNOWN);
	case 0xb8 ... 0xbf:
		return machine_set(machine, dwarf_number(in->base), known(in->immediate));
	case 0xc9: /* leave */
		machine_set(machine, UNWIND_SP, machine_get(machine, UNWIND_FP));
		return machine_set(machine, UNWIND_FP, pop(machine));
	default:
		return;
	}
}

/*
 * This is a tail call, which is as good as a return, or a switch, whose first case comes next. At
 * a tail call the stack is aligned as on entry.
 */
static void jump_indirectly(struct machine *machine)
{
	struct content sp = machine_get(machine, UNWIND_SP);

	/* The head of a PLT passes the loader two words, the last by this push. */
	if (walker_code_is(machine->walker, machine->frame->pc - 6, "\xff\x35", 2))
		machine_set(machine, UNWIND_SP, plus(sp, 2 * WORD));
	if (machine_choose(machine, sp.value % 16 == WORD))
		machine_return(machine, pop(machine));
}

static void execute_one_byte(struct machine *machine, const struct x86_instruction *in)
{
	enum {
		JUMP = 4,
		PUSH = 6
	};

	switch (in->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return machine_branch(machine, machine->next + in->immediate);
	case 0xe9:
	case 0xeb:
		machine->next += in->immediate;
		return;
	case 0xc3:
		return machine_return(machine, pop(machine));
	case 0xcc: /* int3, hlt */
	case 0xf4:
		machine->state = MACHINE_STUCK;
		return;
	case 0xff:
		if (in->reg % 8 == JUMP)
			jump_indirectly(machine);
		else if (in->reg % 8 == PUSH)
			push(machine, UNKNOWN);
		return;
	default:
		return execute_move(machine, in);
	}
}

void arch_execute(struct machine *machine, struct cursor *bytes)
{
	enum {
		UD2 = 0x0b,
		FAR_BRANCHES = 0x80
	};
	const uint8_t *start = bytes->at;
	struct x86_instruction in;

	x86_decode(bytes, &in);
	machine->next = machine->frame->pc + (bytes->at - start);
	if (bytes->failed || in.is_vector)
		return;
	if (in.map == 0)
		execute_one_byte(machine, &in);
	else if (in.map == 1 && (in.opcode & 0xf0) == FAR_BRANCHES)
		machine_branch(machine, machine->next + in.immediate);
	else if (in.map == 1 && in.opcode == UD2)
		machine->state = MACHINE_STUCK;
}
