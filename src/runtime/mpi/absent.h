/*
 * Making a function that only tarry defines look absent, as it is without tarry.
 *
 * Programs test weak references to learn whether there is an MPI, or whether it has the functions
 * of a newer standard. mpi4py does so before each call. The loader binds those references to our
 * wrappers, which would then have nothing to call.
 */
#pragma once

/* Sets such references to null in every loaded module. */
void absent_clear_references(void);

/* Hides the wrappers that `scope` has no function for from dlsym and from modules yet to come. */
void absent_withdraw_exports(void *scope);
