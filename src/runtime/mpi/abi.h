/*
 * What differs between the binary interfaces of MPI libraries.
 *
 * On every supported processor each argument of an MPI function is an integer or a pointer in a
 * word-sized slot. With these few facts one adapter therefore serves them all, without mpi.h.
 */
#pragma once

#include "base/macros.h"

/* An argument or a handle. Where it holds an int, its upper half is undefined. */
typedef uintptr_t mpi_word;

enum predefined {
	PREDEFINED_WORLD,
	PREDEFINED_SELF,
	PREDEFINED_NULL_COMM,
	PREDEFINED_NULL_GROUP,
	PREDEFINED_NULL_TYPE,
	PREDEFINED_NULL_REQUEST,
	PREDEFINED_BYTE,
	PREDEFINED_NO_OP,
	PREDEFINED_COUNT
};

/* Where a status keeps the size of its message. */
enum status_layout {
	STATUS_OPAQUE,
	STATUS_OPEN_MPI,
	STATUS_MPICH
};

struct mpi_abi {
	const char *mark; /* a symbol that only libraries of this kind define */
	mpi_word handle_mask;
	mpi_word predefined[PREDEFINED_COUNT];
	const char *predefined_symbols[PREDEFINED_COUNT]; /* where handles are their addresses */

	enum status_layout status_layout;
	uint8_t status_ints, source_index, tag_index;
	bool exchange_has_status; /* MPICH leaves that of MPI_Isendrecv undefined */

	mpi_word in_place, ignored_status;
	int no_process, root; /* these and the wildcards are negative */
	int cartesian, graph, distributed_graph;
	int exclusive_lock, thread_multiple;
	int error_truncated, error_in_status;
};

enum {
	STATUS_INTS_LIMIT = 8,
	LIBRARY_VERSION_LIMIT = 8192,
};

extern const struct mpi_abi abi_open_mpi, abi_mpich, abi_standard;
