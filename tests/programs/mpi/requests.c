/* Non-blocking messages, on two ranks. */
#include "scenes.h"

#define PEER (1 - rank)

enum {
	MANY = 500
};

static int in[MANY][8], out[8];
static MPI_Request requests[2 * MANY];

/* Message i has i + 1 ints. */
static void start_three(void)
{
	for (int i = 0; i < 3; i++)
		MPI_Irecv(in[i], 8, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &requests[i]);
	for (int i = 0; i < 3; i++)
		MPI_Isend(out, i + 1, MPI_INT, PEER, i, WORLD, &requests[3 + i]);
}

SCENE(every_wait)
{
	int index, count, indices[6];
	MPI_Status statuses[6];

	start_three();
	for (int i = 0; i < 6; i++)
		MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
	start_three();
	MPI_Waitall(6, requests, statuses);
	CHECK(statuses[2].MPI_TAG == 2 && statuses[2].MPI_SOURCE == PEER);
	start_three();
	do
		MPI_Waitany(6, requests, &index, MPI_STATUS_IGNORE);
	while (index != MPI_UNDEFINED);
	start_three();
	do
		MPI_Waitsome(6, requests, &count, indices, MPI_STATUSES_IGNORE);
	while (count != MPI_UNDEFINED);
	EXPECT(Isend, bytes_sent, 4 * 24);
	EXPECT(Wait, bytes_rcvd, 24);
	EXPECT(Waitall, bytes_rcvd, 24);
	EXPECT(Waitany, bytes_rcvd, 24);
	EXPECT(Waitany, visits, 7);
	EXPECT(Waitsome, bytes_rcvd, 24);
}

SCENE(every_test)
{
	int index = 0, count = 0, flag, indices[6], calls[4] = { 0 };

	start_three();
	for (int i = 0; i < 6; i += flag, calls[0]++)
		MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
	start_three();
	for (flag = false; !flag; calls[1]++)
		MPI_Testall(6, requests, &flag, MPI_STATUSES_IGNORE);
	start_three();
	for (flag = false; !flag || index != MPI_UNDEFINED; calls[2]++)
		MPI_Testany(6, requests, &index, &flag, MPI_STATUS_IGNORE);
	start_three();
	for (; count != MPI_UNDEFINED; calls[3]++)
		MPI_Testsome(6, requests, &count, indices, MPI_STATUSES_IGNORE);
	EXPECT(Test, bytes_rcvd, 24);
	EXPECT(Test, visits, calls[0]);
	EXPECT(Testall, bytes_rcvd, 24);
	EXPECT(Testall, visits, calls[1]);
	EXPECT(Testany, bytes_rcvd, 24);
	EXPECT(Testany, visits, calls[2]);
	EXPECT(Testsome, bytes_rcvd, 24);
	EXPECT(Testsome, visits, calls[3]);
}

SCENE(observed_before_the_wait)
{
	start_three();
	for (int i = 0, flag; i < 6; i += flag)
		MPI_Request_get_status(requests[i], &flag, MPI_STATUS_IGNORE);
	MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
	EXPECT(Request_get_status, bytes_rcvd, 24);
	EXPECT(Waitall, bytes_rcvd, 0);
}

/* Small sends finish at once and share a handle, which the program moves elsewhere. */
SCENE(many_copied_handles)
{
	for (int i = 0; i < 2 * MANY; i++) {
		MPI_Request request;
		if (i < MANY)
			MPI_Irecv(in[i], 8, MPI_INT, PEER, i, WORLD, &request);
		else
			MPI_Isend(out, 1, MPI_INT, PEER, i - MANY, WORLD, &request);
		requests[i] = request;
	}
	MPI_Waitall(2 * MANY, requests, MPI_STATUSES_IGNORE);
	EXPECT(Isend, comms_send, MANY);
	EXPECT(Waitall, comms_recv, MANY);
}

SCENE(late_sender_among_several)
{
	EXPECT_WAIT(0, 1, Waitall, mpi_latesender, start_three(),
		    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE));
}

SCENE(persistent)
{
	static char room[5 * (sizeof out + MPI_BSEND_OVERHEAD)];
	void *detached;
	int unused;

	MPI_Buffer_attach(room, sizeof room);
	MPI_Recv_init(in[0], 8, MPI_INT, PEER, 0, WORLD, &requests[0]);
	MPI_Recv_init(in[1], 8, MPI_INT, PEER, MPI_ANY_TAG, WORLD, &requests[1]);
	MPI_Send_init(out, 2, MPI_INT, PEER, 0, WORLD, &requests[2]);
	MPI_Bsend_init(out, 3, MPI_INT, PEER, 1, WORLD, &requests[3]);
	MPI_Send_init(out, 4, MPI_INT, MPI_PROC_NULL, 1, WORLD, &requests[4]);
	for (int i = 0; i < 5; i++) {
		MPI_Start(&requests[0]);
		MPI_Startall(4, requests + 1);
		MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
		MPI_Waitall(5, requests, MPI_STATUSES_IGNORE); /* all are inactive */
	}
	for (int i = 0; i < 5; i++)
		MPI_Request_free(&requests[i]);
	MPI_Buffer_detach(&detached, &unused);
	EXPECT(Send_init, bytes_sent, 0);
	EXPECT(Startall, bytes_sent, 5 * 20);
	EXPECT(Waitall, bytes_rcvd, 5 * 20);
	EXPECT(Waitall, comms_recv, 10);
	EXPECT(Waitall, syncs_recv, 0);
}

SCENE(cancelled_and_freed)
{
	MPI_Irecv(in[0], 8, MPI_INT, PEER, 5, WORLD, &requests[0]);
	MPI_Cancel(&requests[0]);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
	MPI_Irecv(in[0], 8, MPI_INT, MPI_PROC_NULL, 5, WORLD, &requests[0]);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
	MPI_Isend(out, 3, MPI_INT, PEER, 5, WORLD, &requests[0]);
	MPI_Request_free(&requests[0]);
	MPI_Recv(in[0], 8, MPI_INT, PEER, 5, WORLD, MPI_STATUS_IGNORE);
	EXPECT(Wait, comms_recv, 0);
	EXPECT(Wait, syncs_recv, 0);
	EXPECT(Isend, bytes_sent, 12);
	EXPECT(Recv, bytes_rcvd, 12);
}

/* The status of a cancelled receive is used again, by requests that need not overwrite it. */
SCENE(status_that_was_cancelled)
{
	MPI_Status cancelled, statuses[2];

	MPI_Irecv(in[0], 8, MPI_INT, PEER, 6, WORLD, &requests[0]);
	MPI_Cancel(&requests[0]);
	MPI_Wait(&requests[0], &cancelled);
	MPI_Barrier(WORLD);
	for (int several = 0; several < 2; several++) {
		statuses[0] = statuses[1] = cancelled;
		MPI_Isend(out, 3, MPI_INT, PEER, 6, WORLD, &requests[0]);
		MPI_Ibarrier(WORLD, &requests[1]);
		MPI_Recv(in[0], 8, MPI_INT, PEER, 6, WORLD, MPI_STATUS_IGNORE);
		for (int i = 0; !several && i < 2; i++)
			MPI_Wait(&requests[i], &statuses[i]);
		MPI_Waitall(2, requests, statuses);
	}
	EXPECT(Isend, bytes_sent, 24);
}

/* Of three persistent receives the second is too small. All three have taken their messages. */
SCENE(error_in_one_status)
{
	MPI_Status statuses[3];
	int class, failures = 0;

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	for (int i = 0; i < 3; i++) {
		MPI_Recv_init(in[i], i == 1 ? 1 : 8, MPI_INT, PEER, i, WORLD, &requests[i]);
		MPI_Start(&requests[i]);
	}
	MPI_Barrier(WORLD);
	for (int i = 0; i < 3; i++)
		MPI_Ssend(out, 2, MPI_INT, PEER, i, WORLD);
	MPI_Barrier(WORLD);
	for (int result; (result = MPI_Waitall(3, requests, statuses)); failures++)
		CHECK(!MPI_Error_class(result, &class) && class == MPI_ERR_IN_STATUS && !failures);
	for (int i = 0; i < 3; i++)
		if (requests[i] != MPI_REQUEST_NULL)
			MPI_Request_free(&requests[i]);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
	EXPECT_BETWEEN("Waitall", bytes_rcvd, 16, 24);
}

#if MOST_OF_MPI_4
SCENE(exchange)
{
	MPI_Isendrecv(out, 3, MPI_INT, PEER, 4, in[0], 3, MPI_INT, PEER, 4, WORLD, &requests[0]);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
	EXPECT(Isendrecv, bytes_sent, 12);
	EXPECT(Wait, bytes_rcvd, 12);
}

SCENE(partitioned)
{
	if (rank == 0)
		MPI_Psend_init(out, 4, 2, MPI_INT, 1, 6, WORLD, MPI_INFO_NULL, requests);
	else
		MPI_Precv_init(in[0], 4, 2, MPI_INT, 0, 6, WORLD, MPI_INFO_NULL, requests);
	for (int i = 0; i < 2; i++) {
		MPI_Start(requests);
		if (rank == 0)
			MPI_Pready_range(0, 3, requests[0]);
		MPI_Wait(requests, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(requests);
	EXPECT(Start, bytes_sent, rank ? 0 : 64);
	EXPECT(Wait, bytes_rcvd, rank ? 64 : 0);
}
#define SINCE_MPI_4 exchange, partitioned
#else
#define SINCE_MPI_4 NULL
#endif

int main(void)
{
	return PLAY(every_wait, every_test, observed_before_the_wait, many_copied_handles,
		    late_sender_among_several, persistent, cancelled_and_freed,
		    status_that_was_cancelled, error_in_one_status, SINCE_MPI_4);
}
