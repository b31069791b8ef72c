/* Many messages of known sizes around a ring, then the rank on standard output or a bad end. */
#include <mpi.h>

#include "runtime/work.h"

int main(int argc, char **argv)
{
	int rank, size;
	double out[3] = { 0 }, in[3];

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (long round = atol(argv[1]); round--;) {
		MPI_Request requests[2];
		MPI_Irecv(in, 3, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
			  &requests[0]);
		MPI_Isend(out, 3, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	burn(0.1);
	if (argc > 2 && rank == 1 && strcmp(argv[2], "abort") == 0)
		MPI_Abort(MPI_COMM_WORLD, 7);
	if (argc > 2 && rank == 1 && strcmp(argv[2], "hang") == 0)
		sleep(1);
	if (argc > 2 && rank == 1)
		raise(SIGKILL);
	MPI_Barrier(MPI_COMM_WORLD);
	printf("%d\n", rank);
	MPI_Finalize();
	return 0;
}
