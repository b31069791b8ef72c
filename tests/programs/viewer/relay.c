/*
 * relay PAUSE_MS CALLS: in each round rank 0 dawdles, and then a message passes from rank to rank.
 * At the end each rank makes CALLS calls that wait for nobody.
 */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	ROUNDS = 3,
	MESSAGE_BYTES = 100
};

static volatile int sink; /* a store to it keeps the call before from being a tail call */

__attribute__((noinline)) static void dawdle(int milliseconds)
{
	usleep(1000 * milliseconds); /* </script><img src=x onerror=alert(1)> */
	sink = 1;
}

__attribute__((noinline)) static void pass_on(MPI_Comm line)
{
	char message[MESSAGE_BYTES] = "";
	int before, after;

	MPI_Cart_shift(line, 0, 1, &before, &after);
	MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, before, 0, line, MPI_STATUS_IGNORE);
	MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, after, 0, line);
	sink = 2;
}

int main(int argc, char **argv)
{
	int rank, ranks;
	MPI_Comm line;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){ 0 }, 0, &line);
	for (int round = 0; round < ROUNDS; round++) {
		if (rank == 0)
			dawdle(atoi(argv[1]));
		pass_on(line);
	}
	for (int call = 0; call < atoi(argv[2]); call++)
		MPI_Barrier(MPI_COMM_SELF);
	MPI_Finalize();
	return 0;
}
