/* On three ranks. A wait is only found if all members agree on the communicator and its order. */
#include "scenes.h"

static int value;

/* World rank 2 sends late to world rank 0; they are `from` and `to` in `comm`. */
#define LATE_MESSAGE(comm, from, to)                                                             \
	EXPECT_WAIT(2, 0, Recv, mpi_latesender,                                                  \
		    rank == 2	? MPI_Send(&value, 1, MPI_INT, to, 0, comm)                      \
		    : rank == 0 ? MPI_Recv(&value, 1, MPI_INT, from, 0, comm, MPI_STATUS_IGNORE) \
				: 0)

SCENE(reversed_after_others_with_the_same_handle)
{
	MPI_Comm comm;

	for (int absent = 0; absent < 3; absent++) {
		MPI_Comm_split(WORLD, rank == absent ? MPI_UNDEFINED : 0, rank, &comm);
		if (rank != absent) {
			MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
			MPI_Comm_free(&comm);
		}
	}
	MPI_Comm_split(WORLD, 0, -rank, &comm);
	LATE_MESSAGE(comm, 0, 2);
	MPI_Comm_free(&comm);
	EXPECT(Allreduce, bytes_cout, 2 * 4);
	EXPECT(Comm_split, visits, 4);
}

/* The early message has the same envelope, but another communicator. */
SCENE(twins)
{
	MPI_Request requests[2];
	MPI_Comm first, second;

	MPI_Comm_idup(WORLD, &first, &requests[0]);
	MPI_Comm_idup(WORLD, &second, &requests[1]);
	MPI_Waitall(2, requests, (MPI_Status[2]){ 0 });
	if (rank == 2)
		MPI_Isend(&size, 1, MPI_INT, 0, 0, first, requests);
	LATE_MESSAGE(second, 2, 0);
	if (rank == 0)
		MPI_Irecv(&value, 1, MPI_INT, 2, 0, first, requests);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
	MPI_Comm_free(&first);
	MPI_Comm_free(&second);
}

SCENE(made_by_its_members_alone)
{
	MPI_Group all, ends;
	MPI_Comm comm = MPI_COMM_NULL;

	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 2, (int[]){ 2, 0 }, &ends);
	EXPECT_WAIT(2, 0, Comm_create_group, mpi_wait_management,
		    if (rank != 1) MPI_Comm_create_group(WORLD, ends, 7, &comm));
	LATE_MESSAGE(comm, 0, 1);
	if (rank != 1)
		MPI_Comm_free(&comm);
	MPI_Group_free(&ends);
	MPI_Group_free(&all);
}

static MPI_Comm bridge;

SCENE(two_halves)
{
	MPI_Comm half;

	MPI_Comm_split(WORLD, rank > 0, rank, &half);
	MPI_Intercomm_create(half, 0, WORLD, rank ? 0 : 1, 9, &bridge);
	MPI_Comm_free(&half);
	LATE_MESSAGE(bridge, 1, 0);

	int root = rank == 0 ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
	EXPECT_WAIT(2, 0, Bcast, mpi_latebroadcast, MPI_Bcast(&value, 1, MPI_INT, root, bridge));
	EXPECT(Bcast, bytes_cout, rank == 2 ? 4 : 0);
	EXPECT(Bcast, bytes_cin, rank == 0 ? 4 : 0);
	MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, bridge);
	CHECK(value == (rank ? 0 : 3));
	EXPECT(Allreduce, bytes_cin, rank ? 4 : 8);
}

SCENE(halves_merged)
{
	MPI_Comm comm;

	MPI_Intercomm_merge(bridge, rank == 0, &comm);
	LATE_MESSAGE(comm, 1, 2);
	MPI_Comm_free(&comm);
	MPI_Comm_free(&bridge);
}

int main(void)
{
	return PLAY(reversed_after_others_with_the_same_handle, twins, made_by_its_members_alone,
		    two_halves, halves_merged);
}
