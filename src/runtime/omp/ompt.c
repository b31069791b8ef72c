/* Becoming a runtime's tool, unless the program has another. */
#include "runtime/omp/ompt.h"

#include "runtime/core/environment.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/scope.h"
#include "runtime/core/threads.h"
#include "runtime/omp/ompt_callbacks.h"
#include "runtime/omp/ompt_target.h"
#include "runtime/signal/memory.h"

typedef struct ompt_tool *tool_starter(unsigned version, const char *runtime);

__thread struct announcement announced;

/* An address in the runtime whose tool we are. */
static _Atomic uintptr_t reporting_runtime;
static atomic_bool has_yielded;

static int initialize(ompt_lookup *lookup, int initial_device UNUSED, union ompt_data *data UNUSED)
{
	if (!ompt_register_host_callbacks(lookup))
		return false;
	ompt_register_target_callbacks(lookup);
	reporting_runtime = (uintptr_t)lookup;
	return true;
}

static void finalize(union ompt_data *data UNUSED)
{
}

/* LLVM's runtime has a function of this name too, which goes on to any that follows it. */
static struct ompt_tool *start_next_tool(unsigned version, const char *runtime, const void *site)
{
	tool_starter *next = scope_find(RTLD_NEXT, "ompt_start_tool");
	void *module = next ? NULL : scope_of_module_with("ompt_start_tool", (uintptr_t)site);

	if (module) {
		next = scope_find(module, "ompt_start_tool");
		scope_close(module);
	}
	return next ? next(version, runtime) : NULL;
}

/* Without a tool of ours the runtime loads the ones named, or ThreadSanitizer's. */
static bool expects_another_tool(void)
{
	const char *libraries = environment_value("OMP_TOOL_LIBRARIES");

	return (libraries && *libraries) || scope_find(RTLD_DEFAULT, "__tsan_init");
}

EXPORTED struct ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
	static struct ompt_tool tool = { initialize, finalize };
	KEEP_ERRNO;
	struct ompt_tool *other = start_next_tool(version, runtime, __builtin_return_address(0));

	has_yielded = other || expects_another_tool();
	return has_yielded || reporting_runtime || !process_start() ? other : &tool;
}

static const char *reason_for_silence(void)
{
	if (has_yielded || !is_own_code((uintptr_t)scope_find(RTLD_DEFAULT, "ompt_start_tool")))
		return "another OpenMP tool is loaded, and a runtime serves only one";
	if (reporting_runtime)
		return "it is a second such runtime in its process";
	return "it is not GCC's, and has no tools interface (OMPT) or OMP_TOOL turns that off";
}

void ompt_check(struct omp_runtime *runtime)
{
	int (*start_runtime)(void) = runtime->real[REAL_omp_get_max_threads];
	Dl_info module;
	KEEP_ERRNO;

	if (atomic_exchange(&runtime->was_checked, true) || !process.hub)
		return;
	if (start_runtime)
		start_runtime();
	if (reporting_runtime - runtime->start < runtime->size ||
	    !dladdr((void *)runtime->start, &module))
		return;
	thread_note(
		"The OpenMP runtime %s was sampled but not recorded, so its waits are missing and "
		"its workers' paths start in the runtime: %s.",
		module.dli_fname, reason_for_silence());
}
