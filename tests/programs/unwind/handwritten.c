/* A subject for single_step on x86-64: code whose CFI is missing or wrong. */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KEEP __attribute__((noinline))

typedef void kernel(void (*callback)(void));
kernel wild_frame_pointer, blas_style, silent_pushes;

__asm__(".text\n"

	"wild_frame_pointer:\n"
	"	push %rbp; push %rbx; push %r12; sub $64, %rsp\n"
	"	movabs $0x7ead0000beef, %rbp; mov $3, %ebx\n"
	"1:	dec %rbx; jnz 1b\n"
	"	call *%rdi\n"
	"	add $64, %rsp; pop %r12; pop %rbx; pop %rbp; ret\n"

	/* Moves to a large aligned buffer, and keeps the way back in a register. */
	"blas_style:\n"
	"	sub $96, %rsp; mov %rbx, (%rsp); mov %rbp, 8(%rsp)\n"
	"	mov %rsp, %rbx; sub $(128 + 65536), %rsp; and $-4096, %rsp\n"
	"	mov $3, %ebp\n"
	"1:	test %rbp, %rbp; jle 2f\n"
	"	movups %xmm0, 128(%rsp); pshufd $0x4e, %xmm0, %xmm1; prefetcht0 512(%rsp, %rbp, "
	"8)\n"
	"	sub $1, %rbp; jmp 1b\n"
	"2:	call *%rdi\n"
	"	mov %rbx, %rsp; mov (%rsp), %rbx; mov 8(%rsp), %rbp; add $96, %rsp; ret\n"

	/* Has CFI, which says that the stack pointer never moves. */
	"silent_pushes:\n"
	"	.cfi_startproc\n"
	"	push $0; push $1; push %rbx\n"
	"	call *%rdi\n"
	"	pop %rbx; add $16, %rsp; ret\n"
	"	.cfi_endproc\n");

static const char generated_code[] = "\x55"		/* push %rbp */
				     "\x48\x89\xe5"	/* mov %rsp, %rbp */
				     "\x48\x83\xec\x20" /* sub $32, %rsp */
				     "\xff\xd7"		/* call *%rdi */
				     "\xc9\xc3";	/* leave; ret */
static kernel *generated;
static volatile int sink = 16;

__attribute__((constructor)) static void generate(void)
{
	void *page = mmap(NULL, sizeof generated_code, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		abort();
	generated = (kernel *)memcpy(page, generated_code, sizeof generated_code);
}

KEEP static void callback(void)
{
	sink ^= 1;
}

/* Leaves a chain of stale return addresses where the kernels' frames will be. */
KEEP static void litter(int depth)
{
	if (depth)
		litter(depth - 1);
	sink ^= 1;
}

KEEP static void nested(void)
{
	wild_frame_pointer(callback);
	sink ^= 1;
}

/* This frame can only be left with the right frame pointer. */
KEEP static void run(kernel *function)
{
	volatile char *grown = alloca(sink);

	litter(12);
	function(callback);
	function(nested);
	grown[0] = 1;
}

void subject(void)
{
	run(wild_frame_pointer);
	run(blas_style);
	run(silent_pushes);
	run(generated);
}
