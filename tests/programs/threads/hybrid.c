/* One thread of rank 1 is slow, and rank 0 waits for that rank. */
#include <mpi.h>
#include <omp.h>

#include "threads/planted.h"

FRAME static void solve(int rank)
{
#pragma omp parallel num_threads(2)
	{
		innocent();
		if (rank == 1 && omp_get_thread_num() == 1)
			culprit();
	}
}

int main(int argc, char **argv)
{
	int rank, provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 2 * ROUNDS; i++) {
		solve(rank);
#pragma omp parallel num_threads(2)
#pragma omp master
		MPI_Barrier(MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
