/*
 * planted PATTERN STEPS: every rank runs `balanced` in steps far shorter than the sampling period,
 * and some rank runs `culprit` besides. Each rank prints its seconds in calls that can wait.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	BALANCED_US = 400,
	CULPRIT_US = 150,
	NAP_US = 100,
	NAPPING_CULPRITS = 500,
	CLOCK_SPACING = 200,
};

static int rank, ranks;
static double seconds_in_mpi;
static volatile int sink; /* a store to it also keeps the call before from being a tail call */

#define TIMED(call) (seconds_in_mpi -= MPI_Wtime(), call, seconds_in_mpi += MPI_Wtime())

/* Both the balanced work and the culprit spend their time here, so only the caller tells. */
__attribute__((noinline)) static void spin(int microseconds)
{
	for (double end = MPI_Wtime() + 1e-6 * microseconds; MPI_Wtime() < end;)
		for (int i = 0; i < CLOCK_SPACING; i++)
			sink = i;
}

__attribute__((noinline)) static void balanced(void)
{
	spin(BALANCED_US);
	sink = 0;
}

__attribute__((noinline)) static void culprit(void)
{
	spin(CULPRIT_US);
	sink = 1;
}

/* Two call sites share this wrapper. */
__attribute__((noinline)) static void synchronise(void)
{
	TIMED(MPI_Barrier(MPI_COMM_WORLD));
}

static void moving(int step)
{
	balanced();
	if (step % ranks == rank)
		culprit();
	synchronise();
	sink = step;
}

static void wrapper(int step)
{
	balanced();
	synchronise();
	balanced();
	if (rank == 0)
		culprit();
	synchronise();
	sink = step;
}

static void chain(int step)
{
	balanced();
	if (rank == 0)
		culprit();
	else
		TIMED(MPI_Recv(&step, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
	if (rank + 1 < ranks)
		MPI_Send(&step, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
	synchronise();
}

static void nonblocking(int step)
{
	MPI_Request request;

	balanced();
	if (rank == 0)
		culprit();
	MPI_Iallreduce(MPI_IN_PLACE, &step, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
	TIMED(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void polling(int step)
{
	MPI_Request request;

	balanced();
	if (rank == 0) {
		culprit();
		MPI_Send(&step, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
	} else if (rank == 1) {
		MPI_Irecv(&step, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
		for (int done = 0; !done;)
			MPI_Test(&request, &done, MPI_STATUS_IGNORE);
	}
	synchronise(); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): the test completed it */
	sink = step;
}

static void napping(int step)
{
	if (rank == 0) {
		for (int i = 0; i < NAPPING_CULPRITS; i++)
			culprit();
		MPI_Send(&step, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
	} else if (rank == 1) {
		int found = 0;
		while (TIMED(MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE)), !found)
			TIMED(usleep(NAP_US));
		MPI_Recv(&step, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	synchronise();
	sink = step;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*step)(int step);
	} patterns[] = { { "moving", moving },	 { "wrapper", wrapper },
			 { "chain", chain },	 { "nonblocking", nonblocking },
			 { "polling", polling }, { "napping", napping } };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Barrier(MPI_COMM_WORLD);
	for (size_t i = 0; argc == 3 && i < sizeof patterns / sizeof *patterns; i++)
		for (int step = 0;
		     !strcmp(argv[1], patterns[i].name) && step < strtol(argv[2], NULL, 10); step++)
			patterns[i].step(step);
	printf("%d %f\n", rank, seconds_in_mpi);
	return MPI_Finalize();
}
