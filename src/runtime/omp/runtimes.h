/*
 * Which OpenMP runtime a caller means. A process may have several, as Python's packages each bring
 * their own, and a call that went to the wrong one would change the program's results.
 */
#pragma once

#include "runtime/signal/state.h"

enum omp_function {
#define EACH(name) REAL_##name,
#include "runtime/omp/each_function.h"
	OMP_FUNCTION_COUNT
};

/* The compilers' two sets of entry points, which need not lead to the same runtime. */
enum omp_interface {
	INTERFACE_GNU,
	INTERFACE_LLVM,
	INTERFACE_COUNT
};

/* It stays loaded for good. */
struct omp_runtime {
	bool is_libgomp; /* so our hooks record; any other runtime tells us through OMPT, or not */
	atomic_bool was_checked;
	uintptr_t start, size;
	struct omp_runtime *next;
	void *real[OMP_FUNCTION_COUNT];
};

/* A runtime calls its own entry points too. */
static inline bool runtime_holds(const struct omp_runtime *runtime, const void *code)
{
	return (uintptr_t)code - runtime->start < runtime->size;
}

/* A module that has called a hook. */
struct omp_caller {
	uintptr_t start, size;
	_Atomic uint32_t code_generation;
	struct omp_runtime *_Atomic runtimes[INTERFACE_COUNT]; /* NULL if nothing tells */
	struct omp_caller *next;
};

#pragma GCC visibility push(hidden)
extern struct omp_caller *_Atomic omp_callers;
/* The one whose region or task the thread began last. */
extern __thread struct omp_runtime *latest_runtime __attribute__((tls_model("initial-exec")));
#pragma GCC visibility pop

struct omp_runtime *omp_runtime_find(enum omp_interface interface, uintptr_t address, bool is_sure);

/*
 * The runtime of the code at `address`. A return address is not `is_sure`, since after a tail call
 * it lies in another module. Without any runtime the process ends, as the loader would end it.
 */
static ALWAYS_INLINE struct omp_runtime *omp_runtime_at(enum omp_interface interface,
							const void *address, bool is_sure)
{
	uint32_t generation = atomic_load_explicit(&process.code_generation, memory_order_relaxed);

	for (const struct omp_caller *caller = omp_callers; caller; caller = caller->next) {
		if ((uintptr_t)address - caller->start >= caller->size ||
		    caller->code_generation != generation)
			continue;
		struct omp_runtime *runtime = caller->runtimes[interface];
		if (likely(runtime))
			return runtime;
		if (!is_sure && interface == INTERFACE_GNU && latest_runtime)
			return latest_runtime;
	}
	return omp_runtime_find(interface, (uintptr_t)address, is_sure);
}
