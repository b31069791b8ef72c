/* Rank 0 is late by the time of one function, and each visit is far shorter than a sample. */
#include <mpi.h>

#include "regions/timing.h"

KEPT void common(void)
{
	spin(100e-6);
}

KEPT void extra(void)
{
	spin(300e-6);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; i < 20; i++) {
		common();
		if (rank == 0)
			extra();
		MPI_Allreduce(MPI_IN_PLACE, &argc, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
