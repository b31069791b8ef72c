/* The ./app of the manual's commands: it has the functions and variables that they name. */
#if __has_include(<mpi.h>)
#include <mpi.h>
#else
#define MPI_Init(argc, argv)
#define MPI_Comm_rank(communicator, rank) (*(rank) = 0)
#define MPI_Barrier(communicator) (sink = 1)
#define MPI_Finalize() 0
#endif

static volatile double sink = 1;

__attribute__((noinline)) static void project(long n)
{
	for (long i = 0; i < n; i++)
		sink = sink * 0.5 + 1;
}

__attribute__((noinline)) static void solve(long n)
{
	project(n);
	MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) static void step(int rank)
{
	solve(rank ? 500000 : 2000000);
	sink = 1;
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 10; i++)
		step(rank);
	return MPI_Finalize();
}
