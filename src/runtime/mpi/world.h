/* This process's place in MPI_COMM_WORLD, which it has even if it only uses sessions. */
#pragma once

#include "runtime/mpi/call.h"

/* Whether MPI_Init has been called, and MPI_Finalize has not. */
bool world_is_up(void);

/* A new MPI_Group of the world, for the caller to free; 0 if MPI is not running. */
mpi_word world_open_group(void);

/* Writes RECORD_RANK the first time. Returns false if MPI is not running. */
bool world_introduce(struct thread *thread);
