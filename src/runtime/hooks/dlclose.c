/* dlopen needs no hook, which is well: where it searches depends on who calls it. */
#include <sched.h>

#include "runtime/core/hook.h"
#include "runtime/signal/state.h"

enum {
	YIELD_LIMIT = 10000
};

HOOK_PREPARE(dlclose)

EXPORTED int dlclose(void *handle)
{
	struct thread *thread = current_thread;

	if (!process.hub || (thread && thread->unloading))
		return NEXT(dlclose)(handle);

	bool measured = thread && !thread->stopped;
	process.unloading_threads++;
	if (measured)
		thread->unloading = true;
	for (int i = 0; i < YIELD_LIMIT && process.sampling_threads; i++)
		sched_yield();

	int failure = NEXT(dlclose)(handle);
	process.code_generation++;
	if (measured)
		thread->unloading = false;
	process.unloading_threads--;
	return failure;
}
