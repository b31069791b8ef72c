#include "runtime/signal/arch.h"

#define FUNCTION(name, body) ASSEMBLY_FUNCTION(name, ".hidden " #name "\n" body)

/* clang-format off */
#if defined(__x86_64__)
FUNCTION(call_on_stack,
	"push %rbp\n mov %rsp, %rbp\n mov %rcx, %rsp\n"
	"call *%rdx\n"
	"leave\n ret\n");
FUNCTION(kernel_call, "mov 8(%rsp), %rax\n mov %rcx, %r10\n syscall\n ret\n");
#elif defined(__aarch64__)
FUNCTION(call_on_stack,
	"stp x29, x30, [sp, -16]!\n mov x29, sp\n mov sp, x3\n"
	"blr x2\n"
	"mov sp, x29\n ldp x29, x30, [sp], 16\n ret\n");
FUNCTION(kernel_call, "mov x8, x6\n svc 0\n ret\n");
#else
FUNCTION(call_on_stack,
	"mflr 0\n std 0, 16(1)\n stdu 1, -64(6)\n mr 1, 6\n mr 12, 5\n mtctr 5\n"
	"bctrl\n"
	"ld 1, 0(1)\n ld 0, 16(1)\n mtlr 0\n blr\n");
FUNCTION(kernel_call, "mr 0, 9\n sc\n bnslr\n neg 3, 3\n blr\n");
#endif
/* clang-format on */
