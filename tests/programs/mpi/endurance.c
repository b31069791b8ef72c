/* Many calls on one rank. usage: endurance exchange|poll|churn */
#include <malloc.h>
#include <string.h>

#include "scenes.h"

static MPI_Request requests[3];
static MPI_Status statuses[3];
static int in[2], out[2];

SCENE(exchange)
{
	for (int i = 0; i < 100000; i++) {
		MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &requests[0]);
		MPI_Isend(out, 1, MPI_INT, 0, 0, WORLD, &requests[1]);
		MPI_Waitall(2, requests, statuses);
		MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, WORLD);
	}
}

SCENE(poll)
{
	for (int i = 0, found; i < 2000000; i++)
		MPI_Iprobe(0, 0, WORLD, &found, statuses);
}

/* Makes and ends one of everything that tarry keeps track of. */
static void use_everything(void)
{
	MPI_Message message;
	MPI_Comm comm;

	MPI_Comm_split(WORLD, 0, 0, &comm);
	MPI_Isend(out, 1, MPI_INT, 0, 0, comm, &requests[0]);
	MPI_Request_free(&requests[0]);
	MPI_Mprobe(0, 0, comm, &message, statuses);
	MPI_Imrecv(in, 1, MPI_INT, &message, &requests[0]);
	MPI_Irecv(in + 1, 1, MPI_INT, 0, 1, comm, &requests[1]);
	MPI_Cancel(&requests[1]);
	MPI_Ibarrier(comm, &requests[2]);
	MPI_Waitall(3, requests, statuses);

	MPI_Recv_init(in, 1, MPI_INT, 0, 2, comm, &requests[0]);
	MPI_Start(&requests[0]);
	MPI_Isend(out, 1, MPI_INT, 0, 2, comm, &requests[1]);
	MPI_Irecv(in + 1, 1, MPI_INT, MPI_PROC_NULL, 2, comm, &requests[2]);
	MPI_Waitall(3, requests, statuses);
	MPI_Request_free(&requests[0]);
	MPI_Comm_free(&comm);
}

/* Prints by how many bytes the heap grows once it is warm. */
SCENE(churn)
{
	long before = 0;

	for (int i = 0; i < 3000; i++) {
		if (i == 500)
			before = (long)mallinfo2().uordblks;
		use_everything();
	}
	printf("%ld\n", (long)mallinfo2().uordblks - before);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	return PLAY(!strcmp(argv[1], "exchange") ? exchange
		    : !strcmp(argv[1], "poll")	 ? poll
						 : churn);
}
