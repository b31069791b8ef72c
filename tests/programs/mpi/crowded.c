/* Two ranks take turns on one core. Each prints the wall time of its own work. */
#include <mpi.h>
#include <sched.h>

#include "runtime/work.h"

FRAME static void work(void)
{
	for (volatile int i = 0; i < 40000; i++)
		;
}

int main(void)
{
	int rank, core = sched_getcpu();
	double worked = 0;
	cpu_set_t one;

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Bcast(&core, 1, MPI_INT, 0, MPI_COMM_WORLD);
	CPU_ZERO(&one);
	CPU_SET(core, &one);
	EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
	for (double end = MPI_Wtime() + 1.5, more = 1; more > 0;) {
		worked -= MPI_Wtime();
		work();
		worked += MPI_Wtime();
		more = end - MPI_Wtime();
		MPI_Allreduce(MPI_IN_PLACE, &more, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
	}
	printf("%d %f\n", rank, worked);
	return MPI_Finalize();
}
