/* What the runtime needs in assembly. */
#pragma once

#include "runtime/signal/state.h"

/* Calls function(thread, context) with the stack pointer at `top`, which is aligned to 16. */
__attribute__((visibility("hidden"))) void
call_on_stack(struct thread *thread, const void *context,
	      void (*function)(struct thread *, const void *), void *top);

/* A system call without libc. Returns the kernel's answer, which is -errno on failure. */
__attribute__((visibility("hidden"))) long kernel_call(long a, long b, long c, long d, long e,
						       long f, long number);

static inline long short_kernel_call(long number, long a, long b, long c)
{
	return kernel_call(a, b, c, 0, 0, 0, number);
}

/* Defines an exported function. */
#define ASSEMBLY_FUNCTION(name, body)                                            \
	__asm__(".pushsection .text\n.balign 16\n.globl " #name "\n.type " #name \
		", %function\n" #name ":\n" body ".size " #name ", . - " #name "\n.popsection\n")
