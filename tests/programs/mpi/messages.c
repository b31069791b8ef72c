/* Blocking messages and probes, on two ranks. */
#include <setjmp.h>

#include "scenes.h"

#define PEER (1 - rank)

static char data[1 << 20];

SCENE(modes_and_wildcards)
{
	static char room[1000 + MPI_BSEND_OVERHEAD];
	MPI_Status status;
	void *detached;
	int count;

	if (rank == 0) {
		MPI_Buffer_attach(room, sizeof room);
		MPI_Send("hello", 5, MPI_CHAR, 1, 0, WORLD);
		MPI_Ssend(data, 3, MPI_DOUBLE, 1, 7, WORLD);
		MPI_Bsend(data, 100, MPI_INT, 1, 8, WORLD);
		MPI_Send(NULL, 0, MPI_INT, 1, 9, WORLD);
		MPI_Buffer_detach(&detached, &count);
		EXPECT(Send, visits, 2);
		EXPECT(Send, bytes_sent, 5);
		EXPECT(Send, syncs_send, 1);
		EXPECT(Ssend, bytes_sent, 24);
		EXPECT(Bsend, bytes_sent, 400);
		return;
	}
	MPI_Recv(data, 1000, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
	MPI_Get_count(&status, MPI_CHAR, &count);
	CHECK(count == 5 && status.MPI_SOURCE == 0 && status.MPI_TAG == 0 && data[4] == 'o');
	MPI_Recv(data, 1000, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
	MPI_Recv(data, 1000, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, MPI_STATUS_IGNORE);
	MPI_Recv(data, 1000, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
	EXPECT(Recv, bytes_rcvd, 429);
	EXPECT(Recv, comms_recv, 3);
	EXPECT(Recv, syncs_recv, 1);
}

SCENE(late_sender)
{
	EXPECT_WAIT(0, 1, Recv, mpi_latesender,
		    rank ? MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE)
			 : MPI_Send(data, 1, MPI_INT, 1, 1, WORLD));
}

SCENE(late_receiver)
{
	EXPECT_WAIT(1, 0, Ssend, mpi_latereceiver,
		    rank ? MPI_Recv(data, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE)
			 : MPI_Ssend(data, 1, MPI_INT, 1, 1, WORLD));
}

SCENE(late_for_a_matched_probe)
{
	MPI_Message message;

	EXPECT_WAIT(0, 1, Mprobe, mpi_probe_wait,
		    rank ? MPI_Mprobe(0, 1, WORLD, &message, MPI_STATUS_IGNORE)
			 : MPI_Send(data, 1, MPI_INT, 1, 1, WORLD));
	if (rank)
		MPI_Mrecv(data, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

SCENE(late_for_a_large_shift)
{
	EXPECT_WAIT(1, 0, Sendrecv_replace, mpi_latereceiver,
		    MPI_Sendrecv_replace(data, sizeof data, MPI_CHAR, rank ? MPI_PROC_NULL : 1, 1,
					 rank ? 0 : MPI_PROC_NULL, 1, WORLD, MPI_STATUS_IGNORE));
}

SCENE(late_for_a_large_broadcast)
{
	EXPECT_WAIT(1, 0, Bcast, mpi_wait_held_up,
		    MPI_Bcast(data, sizeof data, MPI_CHAR, 0, WORLD));
}

SCENE(exchanges_along_an_open_line)
{
	int right = rank ? MPI_PROC_NULL : 1, left = rank ? 0 : MPI_PROC_NULL;

	MPI_Sendrecv(data, 6, MPI_INT, right, 1, data + 100, 9, MPI_INT, left, 1, WORLD,
		     MPI_STATUS_IGNORE);
	MPI_Sendrecv_replace(data, 7, MPI_INT, PEER, 2, PEER, 2, WORLD, MPI_STATUS_IGNORE);
	EXPECT(Sendrecv, bytes_sent, rank ? 0 : 24);
	EXPECT(Sendrecv, bytes_rcvd, rank ? 24 : 0);
	EXPECT(Sendrecv, syncs_recv, 0);
	EXPECT(Sendrecv_replace, bytes_sent, 28);
	EXPECT(Sendrecv_replace, bytes_rcvd, 28);
}

SCENE(types_that_reuse_a_handle)
{
	for (int length = 1; length <= 10; length++) {
		MPI_Datatype type;
		MPI_Type_vector(length, 1, 2, MPI_INT, &type);
		MPI_Type_commit(&type);
		MPI_Sendrecv(data, 1, type, PEER, 0, data + 1000, 1, type, PEER, 0, WORLD,
			     MPI_STATUS_IGNORE);
		MPI_Type_free(&type);
	}
	EXPECT(Sendrecv, bytes_sent, 55 * 4);
	EXPECT(Sendrecv, bytes_rcvd, 55 * 4);
}

SCENE(probes)
{
	MPI_Message message;
	MPI_Request request;
	int found = false, polls = 0;

	if (rank == 0) {
		for (int tag = 1; tag <= 3; tag++)
			MPI_Send(data, tag, MPI_INT, 1, tag, WORLD);
		return;
	}
	MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
	MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Recv(data, 9, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
	MPI_Mrecv(data, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
	for (; !found; polls++)
		MPI_Improbe(0, 3, WORLD, &found, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(data, 9, MPI_INT, &message, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(data, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
	EXPECT(Mrecv, bytes_rcvd, 4);
	EXPECT(Recv, bytes_rcvd, 8);
	EXPECT(Wait, bytes_rcvd, 12);
	EXPECT(Improbe, visits, polls);
}

/* Each poll may yield its core, which on a busy machine takes a whole time slice. */
SCENE(empty_polls)
{
	double end = MPI_Wtime() + 1;
	int found, polls = 0;

	for (; polls < 100000 && MPI_Wtime() < end; polls++)
		MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
	EXPECT(Iprobe, visits, polls);
}

/* The world's handler is still fatal, so a question of ours about a bad handle would be too. */
SCENE(errors_that_return)
{
	MPI_Request request;
	MPI_Comm comm;

	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	CHECK(MPI_Send(data, 1, MPI_DATATYPE_NULL, PEER, 0, comm));
	CHECK(MPI_Send(data, 1, MPI_INT, 2, 0, comm));
	CHECK(MPI_Send(data, -1, MPI_INT, PEER, 0, comm));
	CHECK(MPI_Isend(data, 1, MPI_INT, PEER, -5, comm, &request));
	CHECK(MPI_Bcast(data, 1, MPI_DATATYPE_NULL, 0, comm));
	EXPECT(Send, comms_send, 0);
	EXPECT(Isend, comms_send, 0);

	/* Messages that are too long are gone, and must not be left to match later receives. */
	if (rank == 0) {
		MPI_Ssend(data, 2, MPI_INT, 1, 0, comm);
		MPI_Ssend(data, 2, MPI_INT, 1, 0, comm);
	} else {
		CHECK(MPI_Recv(data, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
		MPI_Irecv(data, 1, MPI_INT, 0, 0, comm, &request);
		MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
		CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE));
		MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
	}
	MPI_Comm_free(&comm);
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *code, ...)
{
	(void)comm, (void)code;
	longjmp(recovery, 1);
}

SCENE(an_error_handler_that_jumps)
{
	MPI_Errhandler handler;

	MPI_Comm_create_errhandler(jump_out, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
	if (!setjmp(recovery))
		MPI_Send(data, 1, MPI_INT, 5, 0, MPI_COMM_SELF);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
	MPI_Errhandler_free(&handler);
	MPI_Barrier(WORLD);
	EXPECT(Send, visits, 1);
	EXPECT(Barrier, visits, 1);
}

SCENE(large_counts)
{
#if MPI_VERSION >= 4
	if (rank == 0) {
		MPI_Send_c(data, sizeof data, MPI_BYTE, 1, 0, WORLD);
		EXPECT(Send_c, bytes_sent, sizeof data);
	} else {
		MPI_Recv_c(data, (MPI_Count)1 << 32, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
		EXPECT(Recv_c, bytes_rcvd, sizeof data);
	}
#endif
}

int main(void)
{
	return PLAY(modes_and_wildcards, late_sender, late_receiver, late_for_a_matched_probe,
		    late_for_a_large_shift, late_for_a_large_broadcast,
		    exchanges_along_an_open_line, types_that_reuse_a_handle, probes, empty_polls,
		    errors_that_return, an_error_handler_that_jumps, large_counts);
}
