/*
 * Programs and libraries that wait on atomics of their own, as GROMACS's thread-MPI and OpenBLAS
 * do, make no call that could be recorded, so they seem to compute. Their instructions give them
 * away.
 */
#pragma once

#include "model/result.h"

/*
 * By node: whether its time goes to a hot loop that only reads the same memory again and again, or
 * to the program's own sched_yield(). The caller frees the array.
 */
bool *find_spin_loops(const struct result *result);
