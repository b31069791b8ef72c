#include "unwind/arch.h"

#include "unwind/follow.h"

#define POP_FRAME "\x80\x00\x21\x38"		     /* addi r1, r1, 128 */
#define SIGRETURN "\xac\x00\x00\x38\x02\x00\x00\x44" /* li r0, SYS_rt_sigreturn; sc */

const struct landmark arch_landmarks[] = {
	LANDMARK(POP_FRAME SIGRETURN, .row_kind = ROW_SIGRETURN, .context_offset = 128),
	LANDMARK(POP_FRAME SIGRETURN, .pc_offset = 4, .row_kind = ROW_SIGRETURN),
	LANDMARK(POP_FRAME SIGRETURN, .pc_offset = 8, .row_kind = ROW_SIGRETURN),
	/* The trampoline of qemu-user. */
	LANDMARK(SIGRETURN, .row_kind = ROW_SIGRETURN, .context_offset = 144),
	LANDMARK(SIGRETURN, .pc_offset = 4, .row_kind = ROW_SIGRETURN, .context_offset = 144),
	/* glibc's clone: ld r2, 24(r1); li r0, SYS_exit; sc */
	LANDMARK("\x18\x00\x41\xe8\x01\x00\x00\x38\x02\x00\x00\x44", .row_kind = ROW_PLANTED_ROOT),
	/* glibc's makecontext: ld r1, 0(r1); ld r3, 32(r1); ld r2, 24(r1) */
	LANDMARK("\x00\x00\x21\xe8\x20\x00\x61\xe8\x18\x00\x41\xe8", .row_kind = ROW_PLANTED_ROOT),
	{ .size = 0 },
};

enum opcode {
	ADDI = 14,
	ADDIS = 15,
	BRANCH_CONDITIONAL = 16,
	BRANCH = 18,
	BRANCH_REGISTER = 19,
	ORI = 24,
	EXTENDED = 31,
	LOAD = 58,
	STORE = 62,
};

enum {
	TO_LINK = 16,
	TO_COUNTER = 528
};

static bool is_call(uint32_t code)
{
	enum opcode opcode = code >> 26;

	return (code & 1) &&
	       (opcode == BRANCH || opcode == BRANCH_CONDITIONAL || opcode == BRANCH_REGISTER);
}

bool arch_follows_call(struct walker *walker, uintptr_t return_address)
{
	return is_call(walker_instruction(walker, return_address - 4));
}

static struct content sum(struct content a, struct content b)
{
	return (struct content){ a.value + b.value, a.known && b.known };
}

static void execute_extended(struct machine *machine, uint32_t code)
{
	enum {
		NEG = 104,
		STDUX = 181,
		ADD = 266,
		MFSPR = 339,
		OR = 444,
		MTSPR = 467,
		SPR_LINK = 0x100
	};
	unsigned s = bit_field(code, 21, 5), a = bit_field(code, 16, 5), b = bit_field(code, 11, 5);
	unsigned operation = bit_field(code, 1, 10);
	bool names_link = bit_field(code, 11, 10) == SPR_LINK;

	if (operation == MFSPR && names_link) {
		machine_set(machine, s, machine_get(machine, UNWIND_LINK));
	} else if (operation == MTSPR && names_link) {
		machine_set(machine, UNWIND_LINK, machine_get(machine, s));
	} else if (operation == OR) {
		machine_set(machine, a, s == b ? machine_get(machine, s) : UNKNOWN);
	} else if (operation == NEG) { /* the size of an alloca */
		machine_set(machine, s, UNKNOWN);
	} else if (operation == ADD) {
		machine_set(machine, s, sum(machine_get(machine, a), machine_get(machine, b)));
	} else if (operation == STDUX) {
		struct content address = sum(machine_get(machine, a), machine_get(machine, b));
		machine_store(machine, address, machine_get(machine, s));
		machine_set(machine, a, address);
	}
}

static void execute_move(struct machine *machine, uint32_t code)
{
	enum {
		PLAIN,
		WITH_UPDATE
	};
	unsigned s = bit_field(code, 21, 5), a = bit_field(code, 16, 5), form = code & 3;
	int64_t immediate = sign_extend(code, 16);
	struct content base = a ? machine_get(machine, a) : known(0);
	struct content address = plus(base, immediate - form);

	switch (code >> 26) {
	case ADDI:
		return machine_set(machine, s, plus(base, immediate));
	case ADDIS:
		return machine_set(machine, s, plus(base, immediate * 0x10000));
	case ORI:
		base = machine_get(machine, s);
		base.value |= code & 0xffff;
		return machine_set(machine, a, base);
	case LOAD:
		return machine_set(machine, s,
				   form == PLAIN ? machine_load(machine, address) : UNKNOWN);
	case STORE:
		machine_store(machine, address, machine_get(machine, s));
		if (form == WITH_UPDATE)
			machine_set(machine, a, address);
		return;
	case EXTENDED:
		return execute_extended(machine, code);
	default:
		return;
	}
}

/* A switch is followed by its table of offsets. Anything else is a tail call. */
static void branch_to_counter(struct machine *machine)
{
	int32_t offset = (int32_t)walker_instruction(machine->walker, machine->next);

	if (offset && offset == sign_extend(offset, 20))
		machine->next += offset;
	else
		machine_return(machine, machine_get(machine, UNWIND_LINK));
}

static void branch_to_register(struct machine *machine, uint32_t code)
{
	enum {
		ALWAYS = 0x14
	};
	bool always = (bit_field(code, 21, 5) & ALWAYS) == ALWAYS;
	unsigned destination = bit_field(code, 1, 10);

	if (destination == TO_LINK && (always || machine_choose(machine, true)))
		machine_return(machine, machine_get(machine, UNWIND_LINK));
	else if (destination == TO_COUNTER && always)
		branch_to_counter(machine);
}

void arch_execute(struct machine *machine, struct cursor *bytes)
{
	enum {
		TRAP = 0x7fe00008
	};
	uint32_t code = cursor_unsigned(bytes, 4);
	uintptr_t pc = machine->frame->pc;

	machine->next = pc + 4;
	if (is_call(code))
		machine_set(machine, UNWIND_LINK, UNKNOWN);
	else if (code >> 26 == BRANCH)
		machine->next = pc + sign_extend(code & ~3u, 26);
	else if (code >> 26 == BRANCH_CONDITIONAL)
		machine_branch(machine, pc + sign_extend(code & ~3u, 16));
	else if (code >> 26 == BRANCH_REGISTER)
		branch_to_register(machine, code);
	else if (code >> 26 == 0 || code == TRAP)
		machine->state = MACHINE_STUCK;
	else
		execute_move(machine, code);
}
