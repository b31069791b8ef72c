/* many_paths DEPTH: nine functions call each other that deep, and then MPI: 9^DEPTH paths to it. */
#include <mpi.h>

#include "bench.h"

#define EACH(X) X(read) X(split) X(map) X(solve) X(refine) X(merge) X(check) X(pack) X(write)
#define DECLARE(name) static void name##_part(long depth);
#define CALL(name) name##_part(depth - 1)
#define CALL_ALL()                                                                                \
	(CALL(read), CALL(split), CALL(map), CALL(solve), CALL(refine), CALL(merge), CALL(check), \
	 CALL(pack), CALL(write))

static volatile long visits[9];

/* Each counts in a place of its own, or the compiler would make them one. */
#define DEFINE(name)                                                  \
	static __attribute__((noinline)) void name##_part(long depth) \
	{                                                             \
		if (depth) {                                          \
			CALL_ALL();                                   \
		} else {                                              \
			MPI_Barrier(MPI_COMM_SELF);                   \
		}                                                     \
		visits[__COUNTER__]++;                                \
	}

EACH(DECLARE)
EACH(DEFINE) /* NOLINT(misc-no-recursion) */

int main(int argc, char **argv)
{
	long depth = number_argument(argc, argv, 1);
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0) {
		CALL_ALL();
	} else {
		CALL(solve);
	}
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
