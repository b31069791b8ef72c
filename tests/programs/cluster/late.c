/* Rank 0 comes late to each barrier. Every rank prints how long it waited, by the true clock. */
#include <mpi.h>
#include <stdio.h>

#include "runtime/work.h"

enum {
	STEPS = 20
};

FRAME static void straggle(void)
{
	burn(0.03);
}

int main(int argc, char **argv)
{
	double waited = 0, latest;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < STEPS; i++) {
		if (!rank)
			straggle();
		double arrival = seconds(CLOCK_REALTIME);
		MPI_Barrier(MPI_COMM_WORLD);
		MPI_Allreduce(&arrival, &latest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
		waited += latest - arrival;
	}
	printf("%d %f\n", rank, waited);
#ifdef MPICH
	/* Over TCP one in five of its MPI_Finalize hangs, also without tarry. */
	return (int)sleep(1);
#else
	return MPI_Finalize();
#endif
}
