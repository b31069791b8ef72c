/* Hooks on the entry points that Clang and Intel's compilers call. They fill the gaps in OMPT. */
#include "runtime/core/hook.h"
#include "runtime/omp/ompt.h"
#include "runtime/signal/arch.h"

struct location {
	int32_t reserved[4];
	const char *source;
};

static struct construct construct_at(const struct location *location, const void *code)
{
	return (struct construct){ (uintptr_t)code, location ? location->source : NULL };
}

#ifdef __x86_64__
/* Returns the function to go on to. */
static void *announce_fork(enum omp_function function, const struct location *location,
			   const void *body)
{
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_LLVM, body, true);

	if (!runtime_holds(runtime, body))
		announce_region(runtime, (struct announcement){ construct_at(location, body) });
	return runtime->real[function];
}

/* These take any number of pointers, so they must leave by a jump. */
/* clang-format off */
#define FORKS(name) \
	__attribute__((used)) void *announce##name(const struct location *location, \
						   int count UNUSED, const void *body) \
	{ \
		return announce_fork(REAL_##name, location, body); \
	} \
	ASSEMBLY_FUNCTION(name, \
		".cfi_startproc\n" \
		".irp register,rax,rdi,rsi,rdx,rcx,r8,r9\n" \
		"push %\\register\n .cfi_adjust_cfa_offset 8\n" \
		".endr\n" \
		"call announce" #name "\n mov %rax, %r11\n" \
		".irp register,r9,r8,rcx,rdx,rsi,rdi,rax\n" \
		"pop %\\register\n .cfi_adjust_cfa_offset -8\n" \
		".endr\n" \
		"jmp *%r11\n" \
		".cfi_endproc\n")
/* clang-format on */

FORKS(__kmpc_fork_call);
FORKS(__kmpc_fork_teams);
#endif

EXPORTED void __kmpc_serialized_parallel(const struct location *location, int32_t thread)
{
	const char *site = __builtin_return_address(0);
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_LLVM, site, true);

	if (!runtime_holds(runtime, site))
		announce_region(runtime, (struct announcement){ construct_at(location, site - 1),
								(uintptr_t)__builtin_dwarf_cfa() });
	((__typeof__(&__kmpc_serialized_parallel))runtime->real[REAL___kmpc_serialized_parallel])(
		location, thread);
}

EXPORTED void *__kmpc_omp_task_alloc(const struct location *location, int32_t thread, int32_t flags,
				     size_t size, size_t shared_size, const void *body)
{
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_LLVM, body, true);

	announced = (struct announcement){ construct_at(location, body) };
	return ((__typeof__(&__kmpc_omp_task_alloc))runtime->real[REAL___kmpc_omp_task_alloc])(
		location, thread, flags, size, shared_size, body);
}

EXPORTED void __kmpc_omp_task_begin_if0(const struct location *location, int32_t thread, void *task)
{
	const void *site = __builtin_return_address(0);
	struct omp_runtime *runtime = omp_runtime_at(INTERFACE_LLVM, site, true);

	announced.stack_end = (uintptr_t)__builtin_dwarf_cfa();
	((__typeof__(&__kmpc_omp_task_begin_if0))runtime->real[REAL___kmpc_omp_task_begin_if0])(
		location, thread, task);
}

typedef void iteration_function(const struct location *location, int32_t thread,
				const void *vector);

/* If OMPT is not ours, no thread is in a team. */
static bool is_in_team(void)
{
	return current_thread && current_thread->span && current_thread->span->root;
}

/* These two are never tail calls, since `vector` lies in their caller's frame. */
EXPORTED void __kmpc_doacross_wait(const struct location *location, int32_t thread,
				   const void *vector)
{
	struct omp_runtime *runtime =
		omp_runtime_at(INTERFACE_LLVM, __builtin_return_address(0), true);
	bool is_recorded = is_in_team() && before_acquiring(OMP_ORDERED, 0);

	((iteration_function *)runtime->real[REAL___kmpc_doacross_wait])(location, thread, vector);
	if (is_recorded)
		after_acquiring();
}

EXPORTED void __kmpc_doacross_post(const struct location *location, int32_t thread,
				   const void *vector)
{
	struct omp_runtime *runtime =
		omp_runtime_at(INTERFACE_LLVM, __builtin_return_address(0), true);

	if (is_in_team())
		before_releasing(OMP_END_ORDERED, 0);
	((iteration_function *)runtime->real[REAL___kmpc_doacross_post])(location, thread, vector);
}
