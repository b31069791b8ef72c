/*
 * Making a function that only tarry defines look absent, as it is without tarry.
 *
 * Programs test weak references to learn whether there is an MPI, or whether it has the functions
 * of a newer standard. mpi4py does so before each call. The loader binds those references to our
 * wrappers, which would then have nothing to call.
 */
#pragma once

#include "base/macros.h"

/* These call nothing, since a sanitizer asks before its own string functions work. */
static inline bool has_prefix(const char *name, const char *prefix)
{
	while (*prefix && *name == *prefix)
		name++, prefix++;
	return !*prefix;
}

static inline bool is_mpi_name(const char *name)
{
	return has_prefix(name + (*name == 'P'), "MPI_");
}

static inline bool is_openmp_name(const char *name)
{
	return has_prefix(name, "GOMP_") || has_prefix(name, "__kmpc_");
}

/* Whether it belongs to MPI, OpenMP, OpenCL or JNI, which a process may well not have. */
static inline bool may_be_absent(const char *name)
{
	return is_mpi_name(name) || is_openmp_name(name) || has_prefix(name, "JNI_") ||
	       (has_prefix(name, "cl") && name[2] >= 'A' && name[2] <= 'Z');
}

/* Sets such references to null in every loaded module. */
void absent_clear_references(void);

/* Hides the MPI wrappers for which `scope` has no function from modules yet to come. */
void absent_withdraw_exports(void *scope);

/* Hides libc's own definition, which a library opened with RTLD_DEEPBIND would take for ours. */
void absent_withdraw_from_libc(const char *name);
