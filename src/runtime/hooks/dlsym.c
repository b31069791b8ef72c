/*
 * Gives our wrappers also to programs that open a library and look its functions up, as `java`
 * and Julia do, and hides those that have nothing to call. What dlsym finds depends on who calls
 * it, so every other look-up leaves by a jump.
 */
#include <string.h>

#include "runtime/core/absent.h"
#include "runtime/core/scope.h"
#include "runtime/core/threads.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

typedef void *look_up(void *handle, const char *name);

/* libc's is asked for the next one, which may be another preloaded tool's and have no version. */
static look_up *next_dlsym(void)
{
	static look_up *_Atomic next;

	if (unlikely(!next)) {
		look_up *libcs = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
		next = libcs(RTLD_NEXT, "dlsym");
	}
	return next;
}

static void *own_function(const char *name)
{
	void *function = loader_answer(next_dlsym()(RTLD_DEFAULT, name));
	return is_own_code((uintptr_t)function) ? function : NULL;
}

/* Whether a search of the global scope, without us, would find `name` for the code at `caller`. */
static bool is_visible(void *handle, const char *name, uintptr_t caller)
{
	void *module = handle == RTLD_DEFAULT ? scope_of_module_with(name, caller) : NULL;

	if (module)
		scope_close(module);
	return module || scope_find(RTLD_NEXT, name);
}

/*
 * What a wrapper calls may depend on where it is called from: likely the code that asks, or else
 * anywhere. For OpenMP it depends on the arguments too.
 */
static bool wrapper_would_call(const char *name, void *function, uintptr_t caller)
{
	return function && !is_openmp_name(name) && scope_bind(name, 0) == function &&
	       scope_bind(name, caller) == function;
}

static void *find_wrapped(void *handle, const char *name)
{
	KEEP_ERRNO;
	uintptr_t caller = (uintptr_t)__builtin_return_address(0);
	void *function = next_dlsym()(handle, name);

	/* Java's launcher then starts the JVM on another thread, and only waits for that. */
	if (function && strcmp(name, "JNI_CreateJavaVM") == 0)
		thread_become_helper();
	if (!is_own_code((uintptr_t)function))
		return wrapper_would_call(name, function, caller) ? own_function(name) : function;
	if (is_visible(handle, name, caller))
		return function;
	return next_dlsym()(RTLD_NEXT, name); /* for the error that it leaves */
}

__attribute__((used)) look_up *choose_dlsym(void *handle, const char *name, uintptr_t caller)
{
	bool may_wrap = handle != RTLD_NEXT && may_be_absent(name) && !is_own_code(caller);
	return may_wrap && own_function(name) ? find_wrapped : next_dlsym();
}

/* clang-format off */
#if defined(__x86_64__)
ASSEMBLY_FUNCTION(dlsym,
	".cfi_startproc\n endbr64\n mov (%rsp), %rdx\n"
	"sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n"
	"call choose_dlsym\n"
	"mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"
	"jmp *%rax\n .cfi_endproc\n");
#elif defined(__aarch64__)
ASSEMBLY_FUNCTION(dlsym,
	".cfi_startproc\n hint 34\n mov x2, x30\n"
	"stp x30, x0, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n .cfi_offset 30, -32\n"
	"str x1, [sp, 16]\n bl choose_dlsym\n mov x16, x0\n ldr x1, [sp, 16]\n"
	"ldp x30, x0, [sp], 32\n .cfi_adjust_cfa_offset -32\n .cfi_restore 30\n"
	"br x16\n .cfi_endproc\n");
#else
ASSEMBLY_FUNCTION(dlsym,
	".cfi_startproc\n addis 2, 12, .TOC.-dlsym@ha\n addi 2, 2, .TOC.-dlsym@l\n"
	".localentry dlsym, . - dlsym\n mflr 5\n std 5, 16(1)\n"
	"stdu 1, -48(1)\n .cfi_adjust_cfa_offset 48\n .cfi_offset 65, 16\n"
	"std 3, 32(1)\n std 4, 40(1)\n bl choose_dlsym\n nop\n mr 12, 3\n mtctr 12\n"
	"ld 3, 32(1)\n ld 4, 40(1)\n addi 1, 1, 48\n .cfi_adjust_cfa_offset -48\n"
	"ld 0, 16(1)\n mtlr 0\n bctr\n .cfi_endproc\n");
#endif
/* clang-format on */
