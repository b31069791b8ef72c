#include "runtime/signal/arch.h"

/* clang-format off */
__asm__(".pushsection .text\n"
	".balign 16\n"
	".globl call_on_stack\n"
	".hidden call_on_stack\n"
	".type call_on_stack, %function\n"
	"call_on_stack:\n"
#if defined(__x86_64__)
	"push %rbp\n mov %rsp, %rbp\n mov %rcx, %rsp\n"
	"call *%rdx\n"
	"leave\n ret\n"
#elif defined(__aarch64__)
	"stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x3\n"
	"blr x2\n"
	"mov sp, x29\n ldp x29, x30, [sp], 16\n ret\n"
#else
	"mflr 0\n std 0, 16(1)\n stdu 1, -64(6)\n mr 1, 6\n mr 12, 5\n mtctr 5\n"
	"bctrl\n"
	"ld 1, 0(1)\n ld 0, 16(1)\n mtlr 0\n blr\n"
#endif
	".size call_on_stack, . - call_on_stack\n"
	".popsection\n");
/* clang-format on */
