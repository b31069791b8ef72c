/* One-sided communication, on two ranks. */
#include "scenes.h"

#define PEER (1 - rank)

static MPI_Win window;
static int *exposed, out[16] = { 7 }, in[16];

SCENE(creation)
{
	EXPECT_WAIT(
		0, 1, Win_allocate, mpi_rma_wait_at_create,
		MPI_Win_allocate(sizeof out, sizeof *out, MPI_INFO_NULL, WORLD, &exposed, &window));
	MPI_Win_fence(0, window);
}

SCENE(fences)
{
	MPI_Put(out, 3, MPI_INT, PEER, 0, 3, MPI_INT, window);
	MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
	MPI_Get(in, 2, MPI_INT, PEER, 4, 2, MPI_INT, window);
	MPI_Accumulate(out, 4, MPI_INT, PEER, 8, 4, MPI_INT, MPI_SUM, window);
	EXPECT_WAIT(1, 0, Win_fence, mpi_rma_wait_at_fence,
		    MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
	CHECK(exposed[0] == 7);
	EXPECT(Put, bytes_put, 12);
	EXPECT(Get, bytes_get, 8);
	EXPECT(Accumulate, bytes_put, 16);
}

static void access_or_expose(MPI_Group other)
{
	if (rank == 0) {
		MPI_Win_start(other, 0, window);
		MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
		MPI_Win_complete(window);
	} else {
		MPI_Win_post(other, 0, window);
		MPI_Win_wait(window);
	}
}

SCENE(epochs)
{
	MPI_Group all, other;

	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 1, (int[]){ PEER }, &other);
	EXPECT_WAIT(0, 1, Win_wait, mpi_rma_early_wait, access_or_expose(other));
	EXPECT(Win_complete, mpi_rma_pairsync_count, rank == 0);
	MPI_Group_free(&other);
	MPI_Group_free(&all);
}

SCENE(locks)
{
	MPI_Request request;

	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, PEER, 0, window);
	MPI_Rget(in, 5, MPI_INT, PEER, 0, 5, MPI_INT, window, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Win_unlock(PEER, window);
	MPI_Win_lock_all(0, window);
	MPI_Fetch_and_op(out, in, MPI_INT, PEER, 0, MPI_SUM, window);
	MPI_Win_flush(PEER, window);
	MPI_Get_accumulate(NULL, 0, MPI_INT, in, 2, MPI_INT, PEER, 0, 2, MPI_INT, MPI_NO_OP,
			   window);
	MPI_Win_unlock_all(window);
	EXPECT(Rget, bytes_get, 20);
	EXPECT(Fetch_and_op, bytes_put, 4);
	EXPECT(Fetch_and_op, bytes_get, 4);
	EXPECT(Get_accumulate, bytes_put, 0);
	EXPECT(Get_accumulate, bytes_get, 8);
}

SCENE(release)
{
	EXPECT_WAIT(0, 1, Win_free, mpi_rma_wait_at_free, MPI_Win_free(&window));
}

int main(void)
{
	return PLAY(creation, fences, epochs, locks, release);
}
