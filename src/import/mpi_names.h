/* What the names of MPI's functions and libraries tell, for every kind of input. */
#pragma once

#include "model/trace.h"

/* `call` is a C name such as "MPI_Waitall". */
enum call_role mpi_call_role(const char *call);

/* Whether `name` is spelled like the C name of an MPI call, perhaps with a P before it. */
bool mpi_is_call(const char *name);

/* Whether `function` is another language's entry to `call`, as "mpi_send_" is to "MPI_Send". */
bool mpi_is_binding_of(const char *function, const char *call);

/* Whether a file of this base name is part of an MPI library. */
bool mpi_is_library(const char *file_name);
