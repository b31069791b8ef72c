/*
 * Making a function that only tarry defines look absent, as it is without tarry.
 *
 * Programs test weak references to learn whether there is an MPI, or whether it has the functions
 * of a newer standard. mpi4py does so before each call. The loader binds those references to our
 * wrappers, which would then have nothing to call.
 */
#pragma once

#include "base/macros.h"

/*
 * Whether `name` is one of OpenCL's or of JNI's, whose libraries programs open with dlopen. It
 * calls nothing, since a sanitizer asks before its own string functions work.
 */
static inline bool is_often_opened_by_hand(const char *name)
{
	return (name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z') ||
	       (name[0] == 'J' && name[1] == 'N' && name[2] == 'I' && name[3] == '_');
}

/* Sets such references to null in every loaded module. */
void absent_clear_references(void);

/* Hides the MPI wrappers that `scope` has no function for from dlsym and from modules yet to come.
 */
void absent_withdraw_exports(void *scope);

/* Hides libc's own definition, which a library opened with RTLD_DEEPBIND would take for ours. */
void absent_withdraw_from_libc(const char *name);
