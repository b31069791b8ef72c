/* The registers that a walk starts from, for each supported processor. */
#pragma once

#include "base/macros.h"

/* Registers have their DWARF numbers, except POWER's link register, which is 65 there. */
#if defined(__x86_64__)
enum {
	UNWIND_FP = 6,
	UNWIND_SP = 7,
	UNWIND_LINK = 16,
	UNWIND_REGISTER_COUNT = 17
};
#define UNWIND_CALLEE_SAVED 0xf048ull /* rbx, rbp, r12 to r15 */
#define UNWIND_RED_ZONE 128
#elif defined(__aarch64__)
enum {
	UNWIND_FP = 29,
	UNWIND_LINK = 30,
	UNWIND_SP = 31,
	UNWIND_REGISTER_COUNT = 32
};
#define UNWIND_CALLEE_SAVED 0x3ff80000ull /* x19 to x29 */
#define UNWIND_RED_ZONE 0
#elif defined(__powerpc64__) && _CALL_ELF == 2
enum {
	UNWIND_SP = 1,
	UNWIND_FP = 31,
	UNWIND_LINK = 32,
	UNWIND_REGISTER_COUNT = 33
};
#define UNWIND_CALLEE_SAVED 0xffffc000ull /* r14 to r31 */
#define UNWIND_RED_ZONE 288
#else
#error "tarry can unwind on x86-64, AArch64 and ppc64le"
#endif

#define UNWIND_BIT(number) (1ull << (number))

struct unwind_registers {
	uintptr_t pc;
	uintptr_t value[UNWIND_REGISTER_COUNT];
	uint64_t known;	  /* a bit for each valid element of `value` */
	bool interrupted; /* `pc` is about to run; otherwise it is like a return address */
};

/* From the third argument of a signal handler. */
void unwind_registers_from_context(struct unwind_registers *registers, const void *ucontext);

/* The registers at this point. They are good until the calling function returns. */
static ALWAYS_INLINE void unwind_registers_here(struct unwind_registers *registers)
{
	uintptr_t pc;

	registers->known = UNWIND_CALLEE_SAVED | UNWIND_BIT(UNWIND_SP);
#if defined(__x86_64__)
	__asm__ volatile("mov %%rbx, 3*8(%2); mov %%rbp, 6*8(%2); mov %%rsp, 7*8(%2)\n"
			 "mov %%r12, 12*8(%2); mov %%r13, 13*8(%2); mov %%r14, 14*8(%2)\n"
			 "mov %%r15, 15*8(%2); lea 0(%%rip), %0"
			 : "=r"(pc), "=m"(registers->value)
			 : "r"(registers->value));
#elif defined(__aarch64__)
	registers->known |= UNWIND_BIT(UNWIND_LINK);
	__asm__ volatile("stp x19, x20, [%2, 19*8]; stp x21, x22, [%2, 21*8]\n"
			 "stp x23, x24, [%2, 23*8]; stp x25, x26, [%2, 25*8]\n"
			 "stp x27, x28, [%2, 27*8]; stp x29, x30, [%2, 29*8]\n"
			 "mov %0, sp; str %0, [%2, 31*8]; adr %0, ."
			 : "=&r"(pc), "=m"(registers->value)
			 : "r"(registers->value));
#else
	/* Reading the pc costs the link register, so the compiler has saved that by now. */
	__asm__ volatile(".irp n,1,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
			 "std \\n, \\n*8(%2)\n"
			 ".endr\n"
			 "bcl 20, 31, 1f\n"
			 "1: mflr %0"
			 : "=r"(pc), "=m"(registers->value)
			 : "b"(registers->value)
			 : "lr");
#endif
	registers->pc = pc;
	registers->interrupted = false;
}

static inline uintptr_t unwind_registers_sp(const struct unwind_registers *registers)
{
	return registers->value[UNWIND_SP];
}
