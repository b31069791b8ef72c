/* Compares the description of an ABI with the mpi.h that this is compiled against. */
#include <dlfcn.h>

#include "runtime/mpi/abi.c" /* NOLINT(bugprone-suspicious-include) */
#include "scenes.h"

#if defined(MPI_ABI_VERSION)
#define ABI abi_standard
#elif defined(OPEN_MPI)
#define ABI abi_open_mpi
#else
#define ABI abi_mpich
#endif

#define INDEX_OF(field) (offsetof(MPI_Status, field) / sizeof(int))

static mpi_word predefined(enum predefined which)
{
	const char *symbol = ABI.predefined_symbols[which];

	return symbol ? (mpi_word)dlsym(RTLD_DEFAULT, symbol) : ABI.predefined[which];
}

int main(void)
{
	const mpi_word handles[PREDEFINED_COUNT] = {
		[PREDEFINED_WORLD] = (mpi_word)MPI_COMM_WORLD,
		[PREDEFINED_SELF] = (mpi_word)MPI_COMM_SELF,
		[PREDEFINED_NULL_COMM] = (mpi_word)MPI_COMM_NULL,
		[PREDEFINED_NULL_GROUP] = (mpi_word)MPI_GROUP_NULL,
		[PREDEFINED_NULL_TYPE] = (mpi_word)MPI_DATATYPE_NULL,
		[PREDEFINED_NULL_REQUEST] = (mpi_word)MPI_REQUEST_NULL,
		[PREDEFINED_BYTE] = (mpi_word)MPI_BYTE,
		[PREDEFINED_NO_OP] = (mpi_word)MPI_NO_OP,
	};

	for (int i = 0; i < PREDEFINED_COUNT; i++)
		CHECK(predefined(i) == handles[i]);
	CHECK(ABI.handle_mask == UINTPTR_MAX >> 8 * (sizeof(mpi_word) - sizeof(MPI_Request)));
	CHECK(ABI.status_ints * sizeof(int) == sizeof(MPI_Status));
	CHECK(ABI.status_ints <= STATUS_INTS_LIMIT);
	CHECK(ABI.source_index == INDEX_OF(MPI_SOURCE) && ABI.tag_index == INDEX_OF(MPI_TAG));
	CHECK(ABI.in_place == (mpi_word)MPI_IN_PLACE);
	CHECK(ABI.ignored_status == (mpi_word)MPI_STATUS_IGNORE);
	CHECK(ABI.ignored_status == (mpi_word)MPI_STATUSES_IGNORE);
	CHECK(MPI_ANY_SOURCE < 0 && MPI_ANY_TAG < 0 && MPI_UNDEFINED < 0);
	CHECK(ABI.no_process == MPI_PROC_NULL && ABI.root == MPI_ROOT);
	CHECK(ABI.cartesian == MPI_CART && ABI.graph == MPI_GRAPH);
	CHECK(ABI.distributed_graph == MPI_DIST_GRAPH);
	CHECK(ABI.exclusive_lock == MPI_LOCK_EXCLUSIVE);
	CHECK(ABI.thread_multiple == MPI_THREAD_MULTIPLE);
	CHECK(ABI.error_truncated == MPI_ERR_TRUNCATE && ABI.error_in_status == MPI_ERR_IN_STATUS);
	CHECK(ABI.tag_index + 1 == INDEX_OF(MPI_ERROR));
	CHECK(LIBRARY_VERSION_LIMIT >= MPI_MAX_LIBRARY_VERSION_STRING);
	return 0;
}
