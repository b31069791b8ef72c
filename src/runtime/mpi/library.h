/* The MPI library that this process uses: which one it is, and the questions we ask it. */
#pragma once

#include <stdatomic.h>

#include "runtime/mpi/abi.h"

/* All are local and none is wrapped, except Group_free. X(name, parameters...) */
#define MPI_QUERIES(X)                                                          \
	X(Cart_get, mpi_word, int, int *, int *, int *)                         \
	X(Cart_shift, mpi_word, int, int, int *, int *)                         \
	X(Cartdim_get, mpi_word, int *)                                         \
	X(Comm_group, mpi_word, mpi_word *)                                     \
	X(Comm_rank, mpi_word, int *)                                           \
	X(Comm_remote_group, mpi_word, mpi_word *)                              \
	X(Comm_test_inter, mpi_word, int *)                                     \
	X(Dist_graph_neighbors, mpi_word, int, int *, int *, int, int *, int *) \
	X(Dist_graph_neighbors_count, mpi_word, int *, int *, int *)            \
	X(Error_class, int, int *)                                              \
	X(Finalized, int *)                                                     \
	X(Get_elements_x, const int *, mpi_word, int64_t *)                     \
	X(Get_library_version, char *, int *)                                   \
	X(Graph_neighbors, mpi_word, int, int, int *)                           \
	X(Graph_neighbors_count, mpi_word, int, int *)                          \
	X(Group_free, mpi_word *)                                               \
	X(Group_incl, mpi_word, int, const int *, mpi_word *)                   \
	X(Group_rank, mpi_word, int *)                                          \
	X(Group_size, mpi_word, int *)                                          \
	X(Group_translate_ranks, mpi_word, int, const int *, mpi_word, int *)   \
	X(Initialized, int *)                                                   \
	X(Query_thread, int *)                                                  \
	X(Test_cancelled, const int *, int *)                                   \
	X(Topo_test, mpi_word, int *)                                           \
	X(Type_size_x, mpi_word, int64_t *)

struct mpi_library {
	struct mpi_abi abi; /* with `predefined` filled in */
	/* Threads are known to take turns in MPI, so our tables need no locks. */
	_Atomic bool serial;
	/* Changes when a handle may come to mean another object. */
	_Atomic uint32_t generation;

#define X(name, ...) int (*name)(__VA_ARGS__);
	MPI_QUERIES(X)
#undef X
	int (*Group_from_session_pset)(mpi_word, const char *, mpi_word *); /* NULL before MPI 4 */
};

/* Valid once library_bind() has said that a function is measured. */
extern struct mpi_library mpi __attribute__((visibility("hidden")));

struct binding {
	void *function; /* NULL if there is none */
	bool measured;	/* it belongs to the library that `mpi` describes */
	bool global;	/* callers anywhere would get it */
};

/* The definition that the code at `site` would reach by `name`, were tarry not in the way. */
struct binding library_bind(const char *name, uintptr_t site);

static ALWAYS_INLINE mpi_word handle_of(mpi_word argument)
{
	return argument & mpi.abi.handle_mask;
}

static ALWAYS_INLINE size_t handle_size(void)
{
	return mpi.abi.handle_mask == UINT32_MAX ? sizeof(uint32_t) : sizeof(mpi_word);
}

static ALWAYS_INLINE mpi_word handle_at(const void *array, size_t index)
{
	if (handle_size() == sizeof(uint32_t))
		return ((const uint32_t *)array)[index];
	return ((const mpi_word *)array)[index];
}

static ALWAYS_INLINE mpi_word predefined(enum predefined which)
{
	return mpi.abi.predefined[which];
}

/* Asking about such a handle would raise an error that the program has not made. */
static inline bool handle_is_null(mpi_word handle, enum predefined null)
{
	return !handle || handle == predefined(null);
}
