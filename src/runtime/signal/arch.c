#include "runtime/signal/arch.h"

/* With unwind rules, since `tarry stacks` and debuggers may stop a thread in the middle of a
 * sample. */
#define FUNCTION(name, body) \
	ASSEMBLY_FUNCTION(name, ".hidden " #name "\n.cfi_startproc\n" body ".cfi_endproc\n")

/* Unwinders let no other kind of frame have its caller at a lower address. */
#define CHANGES_STACKS ".cfi_signal_frame\n"

/* clang-format off */
#if defined(__x86_64__)
FUNCTION(call_on_stack, CHANGES_STACKS
	"push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"
	"mov %rcx, %rsp\n call *%rdx\n"
	"leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n ret\n");
FUNCTION(kernel_call, "mov 8(%rsp), %rax\n mov %rcx, %r10\n syscall\n ret\n");
#elif defined(__aarch64__)
FUNCTION(call_on_stack, CHANGES_STACKS
	"stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n"
	".cfi_offset x29, -16\n .cfi_offset x30, -8\n"
	"mov x29, sp\n .cfi_def_cfa_register x29\n"
	"mov sp, x3\n blr x2\n mov sp, x29\n"
	"ldp x29, x30, [sp], 16\n .cfi_def_cfa sp, 0\n .cfi_restore x29\n .cfi_restore x30\n"
	"ret\n");
FUNCTION(kernel_call, "mov x8, x6\n svc 0\n ret\n");
#else
FUNCTION(call_on_stack, CHANGES_STACKS
	"mflr 0\n std 0, 16(1)\n .cfi_offset lr, 16\n stdu 1, -64(6)\n mr 1, 6\n"
	".cfi_escape 0x0f, 3, 0x71, 0, 0x06\n" /* the caller's frame is at the word that r1 points to */
	"mr 12, 5\n mtctr 5\n bctrl\n"
	"ld 1, 0(1)\n .cfi_def_cfa 1, 0\n ld 0, 16(1)\n mtlr 0\n .cfi_restore lr\n blr\n");
FUNCTION(kernel_call, "mr 0, 9\n sc\n bnslr\n neg 3, 3\n blr\n");
#endif
/* clang-format on */
