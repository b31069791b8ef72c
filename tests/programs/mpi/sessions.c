/* Two ranks that never call MPI_Init. */
#include "scenes.h"

#if MOST_OF_MPI_4
#undef WORLD
static MPI_Comm WORLD;

SCENE(in_a_session)
{
	int sum;

	EXPECT_WAIT(1, 0, Allreduce, mpi_wait_nxn,
		    MPI_Allreduce(&size, &sum, 1, MPI_INT, MPI_SUM, WORLD));
	CHECK(sum == 4);
	EXPECT(Allreduce, bytes_cin, 8);
}

int main(void)
{
	MPI_Session session;
	MPI_Group group;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &WORLD);
	MPI_Group_free(&group);
	scenes_open(WORLD);
	in_a_session();
	MPI_Comm_free(&WORLD);
	return MPI_Session_finalize(&session);
}
#endif
