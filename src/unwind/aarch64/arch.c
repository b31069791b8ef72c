#include "unwind/arch.h"

#include "unwind/follow.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

/* mov x8, #SYS_rt_sigreturn; svc #0 */
#define SIGRETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4"

const struct landmark arch_landmarks[] = {
	LANDMARK(SIGRETURN, .row_kind = ROW_SIGRETURN, .context_offset = sizeof(siginfo_t)),
	LANDMARK(SIGRETURN, .pc_offset = 4, .row_kind = ROW_SIGRETURN,
		 .context_offset = sizeof(siginfo_t)),
	/* The ends of lazy binding, which arch_mend_row() cannot tell. First: stp x8, x9, [sp,
	   #-208]! */
	LANDMARK("\xe8\x27\xb3\xa9", .pc_offset = -4, .row_kind = ROW_CORRUPT),
	/* ldp x17, x30, [sp], #16; br x16 */
	LANDMARK("\xf1\x7b\xc1\xa8\x00\x02\x1f\xd6", .pc_offset = 4, .row_kind = ROW_CORRUPT),
	/* glibc's __startcontext: nop or bti c; mov x0, x19 */
	LANDMARK("\x1f\x20\x03\xd5\xe0\x03\x13\xaa", .row_kind = ROW_PLANTED_ROOT,
		 .is_common = true),
	LANDMARK("\x5f\x24\x03\xd5\xe0\x03\x13\xaa", .row_kind = ROW_PLANTED_ROOT,
		 .is_common = true),
	{ .size = 0 },
};

enum {
	VG = 46
};

/* Frames that hold SVE vectors are measured in VG, the vector length in words. */
bool arch_pseudo_register(const struct frame *frame, uint64_t column, uintptr_t *value)
{
	(void)frame;
	if (column != VG)
		return false;
	/* Unlike an SVE instruction, asking the kernel cannot trap. */
	register long result __asm__("x0") = PR_SVE_GET_VL;
	register long call __asm__("x8") = SYS_prctl;
	__asm__ volatile("svc #0" : "+r"(result) : "r"(call));
	*value = (result & PR_SVE_VL_LEN_MASK) / WORD;
	return result > 0;
}

static bool is_call(uint32_t code)
{
	return (code & 0xfc000000) == 0x94000000 || (code & 0xfefff000) == 0xd63f0000;
}

bool arch_follows_call(struct walker *walker, uintptr_t return_address)
{
	return is_call(walker_instruction(walker, return_address - 4));
}

/* Register 31 is the stack pointer in some instructions and zero in others. */
static struct content get_data(struct machine *machine, unsigned number)
{
	return number == UNWIND_SP ? known(0) : machine_get(machine, number);
}

static void set_data(struct machine *machine, unsigned number, struct content content)
{
	if (number != UNWIND_SP)
		machine_set(machine, number, content);
}

static void transfer(struct machine *machine, uint32_t code, unsigned number,
		     struct content address)
{
	if (bit_field(code, 22, 1))
		set_data(machine, number, machine_load(machine, address));
	else
		machine_store(machine, address, get_data(machine, number));
}

enum indexing {
	POST_INDEX = 1,
	PRE_INDEX = 3
};

/* Moves the base register if the instruction says so, and returns the address of the access. */
static struct content index_base(struct machine *machine, uint32_t code, unsigned indexing,
				 int64_t offset)
{
	unsigned number = bit_field(code, 5, 5);
	struct content base = machine_get(machine, number);

	if (indexing == POST_INDEX || indexing == PRE_INDEX)
		machine_set(machine, number, plus(base, offset));
	return plus(base, indexing == POST_INDEX ? 0 : offset);
}

static void transfer_pair(struct machine *machine, uint32_t code)
{
	bool is_vector = bit_field(code, 26, 1);
	int size = 4 << (code >> (is_vector ? 30 : 31));
	struct content address = index_base(machine, code, bit_field(code, 23, 2),
					    sign_extend(code >> 15, 7) * size);

	if (!is_vector && size == WORD) {
		transfer(machine, code, bit_field(code, 0, 5), address);
		transfer(machine, code, bit_field(code, 10, 5), plus(address, WORD));
	}
}

static void transfer_one(struct machine *machine, uint32_t code, unsigned indexing, int64_t offset)
{
	struct content address = index_base(machine, code, indexing, offset);

	if ((code & 0xc4800000) == 0xc0000000) /* a whole general register */
		transfer(machine, code, bit_field(code, 0, 5), address);
}

static void add(struct machine *machine, uint32_t code, struct content amount)
{
	struct content sum = machine_get(machine, bit_field(code, 5, 5));

	sum.value += bit_field(code, 30, 1) ? -amount.value : amount.value;
	sum.known &= amount.known;
	machine_set(machine, bit_field(code, 0, 5), sum);
}

static void add_vectors(struct machine *machine, uint32_t code)
{
	struct content sum = machine_get(machine, bit_field(code, 16, 5));
	uintptr_t words;

	sum.known &= arch_pseudo_register(machine->frame, VG, &words);
	machine_set(machine, bit_field(code, 0, 5),
		    plus(sum, sign_extend(code >> 5, 6) * words * WORD));
}

static void move_wide(struct machine *machine, uint32_t code)
{
	unsigned number = bit_field(code, 0, 5), shift = 16 * bit_field(code, 21, 2);
	struct content content = bit_field(code, 29, 1) ? get_data(machine, number) : known(0);

	content.value &= ~(0xffffull << shift);
	content.value |= (uint64_t)bit_field(code, 5, 16) << shift;
	set_data(machine, number, content);
}

static void execute_move(struct machine *machine, uint32_t code)
{
	if ((code & 0x3a000000) == 0x28000000) /* ldp, stp */
		transfer_pair(machine, code);
	else if ((code & 0x3b200000) == 0x38000000) /* ldr, str with a signed offset */
		transfer_one(machine, code, bit_field(code, 10, 2), sign_extend(code >> 12, 9));
	else if ((code & 0x3b000000) == 0x39000000) /* ldr, str with a scaled offset */
		transfer_one(machine, code, 0, bit_field(code, 10, 12) * WORD);
	else if ((code & 0xbf800000) == 0x91000000) /* add, sub an immediate */
		add(machine, code, known(bit_field(code, 10, 12) << 12 * bit_field(code, 22, 1)));
	else if ((code & 0xbfe0fc00) == 0x8b206000) /* add, sub a register, to or from sp */
		add(machine, code, get_data(machine, bit_field(code, 16, 5)));
	else if ((code & 0xffe0f800) == 0x04205000) /* addvl */
		add_vectors(machine, code);
	else if ((code & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		set_data(machine, bit_field(code, 0, 5), get_data(machine, bit_field(code, 16, 5)));
	else if ((code & 0x5f800000) == 0x52800000) /* movz, movk */
		move_wide(machine, code);
}

/* This is a tail call, as good as a return, or a switch, whose first case comes next. */
static void jump_indirectly(struct machine *machine, unsigned number)
{
	const uint32_t plt_head = 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */

	if (walker_instruction(machine->walker, machine->frame->pc - 16) == plt_head)
		machine_set(machine, UNWIND_SP, plus(machine_get(machine, UNWIND_SP), 16));
	if (machine_choose(machine, number == 16 || number == 17))
		machine_return(machine, machine_get(machine, UNWIND_LINK));
}

void arch_execute(struct machine *machine, struct cursor *bytes)
{
	uint32_t code = cursor_unsigned(bytes, 4);
	uintptr_t pc = machine->frame->pc;

	machine->next = pc + 4;
	if (is_call(code))
		machine_set(machine, UNWIND_LINK, UNKNOWN);
	else if ((code & 0xfc000000) == 0x14000000) /* b */
		machine->next = pc + 4 * sign_extend(code, 26);
	else if (code >> 24 == 0x54 || (code & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		machine_branch(machine, pc + 4 * sign_extend(code >> 5, 19));
	else if ((code & 0x7e000000) == 0x36000000) /* tbz */
		machine_branch(machine, pc + 4 * sign_extend(code >> 5, 14));
	else if ((code & 0xfffffc1f) == 0xd65f0000) /* ret */
		machine_return(machine, get_data(machine, bit_field(code, 5, 5)));
	else if ((code & 0xfffffbff) == 0xd65f0bff) /* retaa, retab */
		machine_return(machine, machine_get(machine, UNWIND_LINK));
	else if ((code & 0xfffffc1f) == 0xd61f0000) /* br */
		jump_indirectly(machine, bit_field(code, 5, 5));
	else if (code >> 16 == 0 || code >> 21 == 0x6a1) /* udf, brk */
		machine->state = MACHINE_STUCK;
	else
		execute_move(machine, code);
}
