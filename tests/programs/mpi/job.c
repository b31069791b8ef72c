/* Ways for a job to begin and end. usage: job plain|abort|unfinalized|spawn|grid */
#include <string.h>

#include "scenes.h"

static void talk_across(MPI_Comm bridge, bool is_child)
{
	int value = 42;
	MPI_Comm merged;

	if (is_child)
		MPI_Send(&value, 1, MPI_INT, 0, 0, bridge);
	else
		MPI_Recv(&value, 1, MPI_INT, 0, 0, bridge, MPI_STATUS_IGNORE);
	MPI_Intercomm_merge(bridge, is_child, &merged);
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, merged);
	CHECK(value == 84);
	MPI_Comm_free(&merged);
	MPI_Comm_disconnect(&bridge);
}

/* Two by two, from the last rank to the first. */
static void make_grid(void)
{
	MPI_Comm reversed, grid;

	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	MPI_Cart_create(reversed, 2, (int[]){ 2, 2 }, (int[]){ true, false }, false, &grid);
}

int main(int argc, char **argv)
{
	MPI_Comm bridge;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Allreduce(&rank, &size, 1, MPI_INT, MPI_SUM, WORLD);
	if (!strcmp(argv[1], "unfinalized"))
		return 0;
	if (!strcmp(argv[1], "abort") && rank == 0)
		MPI_Abort(WORLD, 7);
	if (!strcmp(argv[1], "grid"))
		make_grid();
	if (!strcmp(argv[1], "spawn")) {
		MPI_Comm_get_parent(&bridge);
		bool is_child = bridge != MPI_COMM_NULL;
		if (!is_child)
			MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, WORLD, &bridge,
				       MPI_ERRCODES_IGNORE);
		talk_across(bridge, is_child);
	}
	return MPI_Finalize();
}
