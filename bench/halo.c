/* halo STEPS: makes the MPI calls that halo_trace.c simulates, with a little uneven work. */
#include <mpi.h>

#include "bench.h"

static __attribute__((noinline)) void work(int amount)
{
	for (volatile int i = 0; i < amount; i++)
		;
}

static void exchange(int rank, int ranks)
{
	int peers[2] = { (rank + ranks - 1) % ranks, (rank + 1) % ranks };
	double out = rank, in[2];
	MPI_Request requests[4];

	MPI_Irecv(&in[0], 1, MPI_DOUBLE, peers[0], 1, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(&in[1], 1, MPI_DOUBLE, peers[1], 0, MPI_COMM_WORLD, &requests[1]);
	MPI_Isend(&out, 1, MPI_DOUBLE, peers[0], 0, MPI_COMM_WORLD, &requests[2]);
	MPI_Isend(&out, 1, MPI_DOUBLE, peers[1], 1, MPI_COMM_WORLD, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
	long steps = number_argument(argc, argv, 1);
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (long step = 0; step < steps; step++) {
		double norm = 1;
		work(step / 8 % ranks == rank ? 4000 : 2000);
		exchange(rank, ranks);
		if (step % 4 == 3)
			MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
