/*
 * mpi_calls CASE BATCHES: the time of one MPI call, in the median batch of 20,000 rounds. A batch
 * is long enough to hold a tool's periodic work, such as handing a buffer over.
 */
#include <mpi.h>
#include <string.h>

#include "bench.h"

enum {
	ROUNDS = 20000
};

static double out = 1, in;

static void nonblocking(void)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, &requests[0]);
	MPI_Isend(&out, 1, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static void allreduce(void)
{
	MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void iprobe(void)
{
	int found;

	MPI_Iprobe(MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static const struct call_case {
	const char *name;
	void (*round)(void);
	int calls;
} cases[] = {
	{ "nonblocking", nonblocking, 3 },
	{ "allreduce", allreduce, 1 },
	{ "iprobe", iprobe, 1 },
};

static void measure(const struct call_case *call, long batches)
{
	double ns[batches];

	for (long batch = 0; batch < batches; batch++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		for (int i = 0; i < ROUNDS; i++)
			call->round();
		ns[batch] = clock_ns(CLOCK_MONOTONIC) - start;
	}
	print_result("ns_per_call", median(ns, batches) / ROUNDS / call->calls);
	print_result("calls", (double)batches * ROUNDS * call->calls);
}

int main(int argc, char **argv)
{
	long batches = number_argument(argc, argv, 2);

	MPI_Init(&argc, &argv);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (strcmp(argv[1], cases[i].name) == 0)
			measure(&cases[i], batches);
	MPI_Finalize();
	return 0;
}
