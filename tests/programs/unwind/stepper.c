/*
 * x86-64 has a trap flag. Elsewhere each trap plants breakpoints at the instructions that can come
 * next, which needs no ptrace and so works under qemu-user.
 */
#include "stepper.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shadow_stack shadow;
static step_visitor *visit;
static uintptr_t entry, last_pc, last_sp;

#if defined(__x86_64__)

enum {
	TRAP_FLAG = 0x100
};

#define PC(machine) ((machine)->gregs[REG_RIP])
#define SP(machine) ((machine)->gregs[REG_RSP])
#define RETURN_ADDRESS(machine) (*(uintptr_t *)SP(machine))
#define PUSHED_BY_CALL 8

static bool has_just_called(const mcontext_t *machine)
{
	return (uintptr_t)SP(machine) == last_sp - 8 &&
	       RETURN_ADDRESS(machine) - last_pc - 1 < 15 &&
	       RETURN_ADDRESS(machine) != (uintptr_t)PC(machine);
}

static void start_stepping(void)
{
	__asm__ volatile(
		"lea -128(%%rsp), %%rsp; pushf; orq %0, (%%rsp); popf; lea 128(%%rsp), %%rsp"
		:
		: "i"(TRAP_FLAG)
		: "cc");
}

static void end_step(mcontext_t *machine)
{
	machine->gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void begin_step(mcontext_t *machine)
{
	machine->gregs[REG_EFL] |= TRAP_FLAG;
}

#else

#define PUSHED_BY_CALL 0

static uintptr_t relative(uintptr_t pc, uint32_t field, unsigned bits)
{
	return pc + 4 * ((int32_t)(field << (32 - bits)) >> (32 - bits));
}

#if defined(__aarch64__)

#define BREAKPOINT 0xd4200000
#define PC(machine) ((machine)->pc)
#define SP(machine) ((machine)->sp)
#define RETURN_ADDRESS(machine) ((machine)->regs[30])

static bool is_call(uint32_t code)
{
	return (code & 0xfc000000) == 0x94000000 || (code & 0xfffffc1f) == 0xd63f0000;
}

static uintptr_t branch_target(const mcontext_t *machine, uint32_t code)
{
	if ((code & 0x7c000000) == 0x14000000)
		return relative(PC(machine), code, 26);
	if ((code & 0xff000010) == 0x54000000 || (code & 0x7e000000) == 0x34000000)
		return relative(PC(machine), code >> 5, 19);
	if ((code & 0x7e000000) == 0x36000000)
		return relative(PC(machine), code >> 5, 14);
	return (code & 0xff9ffc1f) == 0xd61f0000 ? machine->regs[code >> 5 & 31] : 0;
}

#else

#define BREAKPOINT 0x7fe00008
#define PC(machine) ((machine)->gp_regs[32])
#define SP(machine) ((machine)->gp_regs[1])
#define COUNT_REGISTER(machine) ((machine)->gp_regs[35])
#define RETURN_ADDRESS(machine) ((machine)->gp_regs[36])

static bool is_call(uint32_t code)
{
	return (code & 1) && (code >> 26 == 16 || code >> 26 == 18 || code >> 26 == 19);
}

static uintptr_t branch_target(const mcontext_t *machine, uint32_t code)
{
	if (code >> 26 == 18)
		return relative(PC(machine), code >> 2, 24);
	if (code >> 26 == 16)
		return relative(PC(machine), code >> 2, 14);
	if ((code & 0xfc0007fe) == 0x4c000420)
		return COUNT_REGISTER(machine);
	/* A conditional return may not be taken, so the link register may hold anything. */
	return (code & 0xfc0007fe) == 0x4c000020 ? RETURN_ADDRESS(machine) : 0;
}

#endif

static struct breakpoint {
	uint32_t *address, original;
} breakpoints[2];

static bool has_just_called(const mcontext_t *machine)
{
	return last_pc && is_call(*(uint32_t *)last_pc) && PC(machine) != last_pc + 4;
}

static void patch(uint32_t *address, uint32_t code)
{
	*address = code;
	__builtin___clear_cache((char *)address, (char *)(address + 1));
}

static void plant(uintptr_t first, uintptr_t second)
{
	uintptr_t addresses[] = { first, second == first ? 0 : second }, page = getpagesize();

	/* All of libc's work comes first, as a breakpoint may land in it. */
	for (int i = 0; i < 2; i++)
		if (addresses[i] && mprotect((void *)(addresses[i] & -page), page,
					     PROT_READ | PROT_WRITE | PROT_EXEC))
			abort();
	for (int i = 0; i < 2 && addresses[i]; i++) {
		uint32_t *address = (uint32_t *)addresses[i];
		breakpoints[i] = (struct breakpoint){ address, *address };
		patch(address, BREAKPOINT);
	}
}

static void start_stepping(void)
{
	plant(entry, entry + 8); /* a local call on POWER skips two instructions */
}

static void end_step(mcontext_t *machine)
{
	(void)machine;
	for (int i = 0; i < 2 && breakpoints[i].address; i++) {
		patch(breakpoints[i].address, breakpoints[i].original);
		breakpoints[i].address = NULL;
	}
}

static void begin_step(mcontext_t *machine)
{
	plant(PC(machine) + 4, branch_target(machine, *(uint32_t *)PC(machine)));
}

#endif

static void on_trap(int signal, siginfo_t *info, void *ucontext)
{
	mcontext_t *machine = &((ucontext_t *)ucontext)->uc_mcontext;
	uintptr_t pc = PC(machine), sp = SP(machine);

	(void)signal, (void)info;
	end_step(machine);
	if (shadow.depth ? has_just_called(machine) : pc - entry <= 8) {
		shadow.calls[shadow.depth].return_address = RETURN_ADDRESS(machine);
		shadow.calls[shadow.depth++].sp = sp + PUSHED_BY_CALL;
	} else if (shadow.depth && pc == shadow.calls[shadow.depth - 1].return_address &&
		   sp == shadow.calls[shadow.depth - 1].sp && !--shadow.depth) {
		return;
	}
	if (shadow.depth)
		visit(ucontext, &shadow);
	last_pc = pc;
	last_sp = sp;
	begin_step(machine);
}

void stepper_arm(void (*function)(void), step_visitor *visitor)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	entry = (uintptr_t)function;
	visit = visitor;
	if (sigaction(SIGTRAP, &action, NULL))
		abort();
	start_stepping();
}
