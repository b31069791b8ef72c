#include "runtime/mpi/library.h"

#include <pthread.h>
#include <string.h>

#include "runtime/core/absent.h"
#include "runtime/core/scope.h"
#include "runtime/core/threads.h"

struct mpi_library mpi;

/* The PMPI_Initialized of the library in `mpi`, which tells it from any other. */
static void *_Atomic identity;
static pthread_mutex_t identifying = PTHREAD_MUTEX_INITIALIZER;

static const struct mpi_abi *abi_in(void *scope)
{
	int (*get_version)(int *, int *) = scope_find(scope, "PMPI_Abi_get_version");
	int major = -1, minor;

	if (get_version && !get_version(&major, &minor) && major > 0)
		return major == 1 ? &abi_standard : NULL;
	if (scope_find(scope, abi_open_mpi.mark))
		return &abi_open_mpi;
	return scope_find(scope, abi_mpich.mark) ? &abi_mpich : NULL;
}

static bool find_predefined(void *scope)
{
	for (int i = 0; i < PREDEFINED_COUNT; i++) {
		const char *name = mpi.abi.predefined_symbols[i];

		/* If the program holds a copy of the object, the library uses that one too. */
		if (name)
			mpi.abi.predefined[i] = (mpi_word)(scope_find(RTLD_DEFAULT, name)
								   ?: scope_find(scope, name));
		if (!mpi.abi.predefined[i])
			return false;
	}
	return true;
}

static bool describe(void *scope)
{
	static const struct {
		char name[sizeof "PMPI_Dist_graph_neighbors_count"];
		size_t offset;
	} queries[] = {
#define X(name, ...) { "PMPI_" #name, offsetof(struct mpi_library, name) },
		MPI_QUERIES(X)
#undef X
	};
	const struct mpi_abi *abi = abi_in(scope);

	if (!abi)
		return false;
	for (size_t i = 0; i < COUNT_OF(queries); i++) {
		void *query = scope_find(scope, queries[i].name);
		if (!query)
			return false;
		memcpy((char *)&mpi + queries[i].offset, &query, sizeof query);
	}
	mpi.Group_from_session_pset = scope_find(scope, "PMPI_Group_from_session_pset");
	mpi.abi = *abi;
	return find_predefined(scope);
}

static void tell_unmeasured(const void *function)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;
	Dl_info module;

	if (!atomic_flag_test_and_set(&told) && dladdr(function, &module))
		thread_note("Calls to %s were sampled but not recorded, so their waits are "
			    "missing: %s.",
			    module.dli_fname,
			    identity ? "it is a second MPI library in its process"
				     : "its binary interface is not Open MPI's, MPICH's or that of "
				       "MPI 5");
}

/* The first library that we understand is the one that is measured. */
static bool is_measured(void *scope)
{
	void *candidate = scope_find(scope, "PMPI_Initialized");

	if (candidate && !identity) {
		pthread_mutex_lock(&identifying);
		if (!identity && describe(scope)) {
			scope_open_at(candidate); /* for good, as we keep addresses in it */
			absent_withdraw_exports(scope);
			absent_clear_references();
			identity = candidate;
		}
		pthread_mutex_unlock(&identifying);
	}
	return candidate && candidate == identity;
}

static struct binding bind_in(void *scope, const char *name)
{
	struct binding binding = { scope_find(scope, name), .global = scope == RTLD_NEXT };

	if (binding.function) {
		binding.measured = is_measured(scope);
		if (!binding.measured)
			tell_unmeasured(binding.function);
	}
	return binding;
}

struct binding library_bind(const char *name, uintptr_t site)
{
	void *scope = scope_with(name, site);
	struct binding binding = scope ? bind_in(scope, name) : (struct binding){ 0 };

	if (!scope)
		absent_clear_references();
	else if (scope == RTLD_NEXT)
		scope_open_at(binding.function); /* for good: the caller keeps the address */
	else
		scope_close(scope);
	return binding;
}
