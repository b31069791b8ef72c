/*
 * The exported functions, made from functions.def.
 *
 * Each has its profiling name too, because Fortran bindings call that one. A call that passes
 * through both is recorded once, since the thread is then inside a call already.
 */
#include "runtime/core/arguments.h"
#include "runtime/core/hook.h"
#include "runtime/mpi/communicators.h"
#include "runtime/mpi/shapes.h"

/* `_` stands for any number of arguments. */
#pragma GCC diagnostic ignored "-Woverride-init"

#define shape_unrecorded NULL

static int shape_timed(struct call *call)
{
	return call_run(call);
}

#define PLACE(position, name) .name = (position)
#define PARAMETER(position, name) mpi_word a##position
#define STORE(position, name) call.argument[position] = a##position

#define EXPORT(symbol, name, profiling, ...)                                   \
	EXPORTED int symbol(EACH_ARGUMENT(PARAMETER, __VA_ARGS__))             \
	{                                                                      \
		static void *_Atomic next;                                     \
		struct call call;                                              \
                                                                               \
		call.function = &function_##name;                              \
		call.argument[0] = 0;                                          \
		EACH_ARGUMENT(STORE, __VA_ARGS__);                             \
		return call_intercept(&call, &next, profiling,                 \
				      (uintptr_t)__builtin_return_address(0)); \
	}

#define FUNCTION(name, shape, variant, traits, ...)                                             \
	static const struct function function_##name = { { "MPI_" #name, PATH_MPI_CALL },       \
							 shape_##shape,                         \
							 { EACH_ARGUMENT(PLACE, __VA_ARGS__) }, \
							 variant,                               \
							 traits,                                \
							 ARITY(__VA_ARGS__) };                  \
	EXPORT(MPI_##name, name, false, __VA_ARGS__)                                            \
	EXPORT(PMPI_##name, name, true, __VA_ARGS__)

#include "runtime/mpi/functions.def"
