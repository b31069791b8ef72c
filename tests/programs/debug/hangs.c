/* hangs SCENE, on 3 ranks: each scene blocks in a way of its own. Those that are slow end by time.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum {
	LARGE = 1 << 20
};

static int rank, left, right;
static char out[LARGE], in[LARGE];
static MPI_Status statuses[3];

static void receive(int source, int tag, MPI_Comm comm)
{
	MPI_Recv(in, 1, MPI_CHAR, source, tag, comm, statuses); /* mark: receive */
}

/* Until the test says so, however long it takes to see what it wants. */
static __attribute__((noinline)) void compute(void)
{
	while (access("go-on", F_OK))
		for (volatile int i = 0; i < 1000 * 1000; i++)
			;
}

static void ring(void)
{
	receive(left, 5, WORLD);
}

static void large_sends(void)
{
	MPI_Send(out, LARGE, MPI_CHAR, right, 6, WORLD);
}

static void tags(void)
{
	if (rank == 0)
		MPI_Send(out, 1, MPI_CHAR, 1, 1, WORLD);
	if (rank == 1)
		receive(0, 2, WORLD);
}

static void communicators(void)
{
	MPI_Comm copy;

	MPI_Comm_dup(WORLD, &copy);
	MPI_Comm_set_name(copy, "the \033[1mcopy");
	if (rank == 0)
		MPI_Ssend(out, 1, MPI_CHAR, 1, 1, WORLD);
	if (rank == 1)
		receive(0, 1, copy);
}

static void collectives(void)
{
	if (rank == 2)
		MPI_Barrier(WORLD);
	else
		MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

static void roots(void)
{
	MPI_Bcast(in, 1, MPI_CHAR, right, WORLD);
}

static void wildcards(void)
{
	if (rank == 0)
		MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, statuses);
	else
		receive(MPI_ANY_SOURCE, 3, WORLD);
}

/* Ranks are the other way round in it. Rank 0 goes on by itself. */
static void subgroup(void)
{
	MPI_Comm pair;

	MPI_Comm_split(WORLD, rank > 0, -rank, &pair);
	if (rank > 0)
		receive(rank - 1, 4, pair);
	while (!usleep(1000))
		MPI_Barrier(pair);
}

static void persistent(void)
{
	MPI_Request requests[3] = { MPI_REQUEST_NULL };
	int index;

	MPI_Recv_init(in, 1, MPI_CHAR, left, 8, WORLD, &requests[1]);
	MPI_Start(&requests[1]);
	MPI_Irecv(in + 1, 1, MPI_CHAR, right, 9, WORLD, &requests[2]);
	MPI_Waitany(3, requests, &index, statuses);
} /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */

static void leaves(void)
{
	if (rank == 2)
		_exit(0);
	receive(2, 1, WORLD);
}

static void slow_rank(void)
{
	if (rank == 1)
		compute();
	MPI_Barrier(WORLD);
}

/* Rank 0 has all from rank 1, which waits for it in turn; what it lacks is rank 2's. */
static void slow_neighbour(void)
{
	MPI_Request requests[2];

	if (rank == 0) {
		MPI_Irecv(in, 1, MPI_CHAR, 1, 1, WORLD, &requests[0]);
		MPI_Irecv(in + 1, 1, MPI_CHAR, 2, 1, WORLD, &requests[1]);
		MPI_Waitall(2, requests, statuses);
		MPI_Send(out, 1, MPI_CHAR, 1, 2, WORLD);
		return;
	}
	if (rank == 2)
		compute();
	MPI_Send(out, 1, MPI_CHAR, 0, 1, WORLD);
	if (rank == 1)
		receive(0, 2, WORLD);
}

/* Rank 0's send is complete though nobody has asked for it. Its receive needs rank 2 to call MPI.
 */
static void slow_transfer(void)
{
	MPI_Request requests[2];
	MPI_Datatype scattered;

	MPI_Type_vector(LARGE / 16, 1, 2, MPI_CHAR, &scattered);
	MPI_Type_commit(&scattered);
	if (rank == 0) {
		MPI_Irecv(in, 1, scattered, 2, 1, WORLD, &requests[0]);
		MPI_Isend(out, 1, MPI_CHAR, 1, 1, WORLD, &requests[1]);
		MPI_Waitall(2, requests, statuses);
		MPI_Send(out, 1, MPI_CHAR, 1, 2, WORLD);
	} else if (rank == 1) {
		receive(0, 2, WORLD);
		receive(0, 1, WORLD);
	} else {
		MPI_Isend(out, 1, scattered, 0, 1, WORLD, requests);
		compute();
		MPI_Wait(requests, statuses);
	}
}

static void slow_wildcard(void)
{
	if (rank == 2)
		compute();
	else
		receive(rank ? 0 : MPI_ANY_SOURCE, 1, WORLD);
	if (rank != 1)
		MPI_Send(out, 1, MPI_CHAR, right, 1, WORLD);
}

static void *send_late(void *unused)
{
	compute();
	MPI_Send(out, 1, MPI_CHAR, right, 5, WORLD);
	return unused;
}

/* All main threads wait in a ring. */
static void slow_thread(void)
{
	pthread_t thread;

	if (rank == 0)
		pthread_create(&thread, NULL, send_late, NULL);
	ring();
	if (rank == 0)
		pthread_join(thread, NULL);
	else
		MPI_Send(out, 1, MPI_CHAR, right, 5, WORLD);
}

static void slow_polls(void)
{
	for (int found = 0; !found && access("go-on", F_OK);)
		MPI_Iprobe(left, 1, WORLD, &found, statuses);
}

static void healthy(void)
{
	double end = MPI_Wtime() + 2;

	for (int goes_on = 1; goes_on; usleep(1000)) {
		goes_on = MPI_Wtime() < end;
		MPI_Bcast(&goes_on, 1, MPI_INT, 0, WORLD);
	}
}

#define SCENE(function)             \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*function)(void);
	} scenes[] = { SCENE(ring),	     SCENE(large_sends), SCENE(tags),
		       SCENE(communicators), SCENE(collectives), SCENE(roots),
		       SCENE(wildcards),     SCENE(subgroup),	 SCENE(persistent),
		       SCENE(leaves),	     SCENE(slow_rank),	 SCENE(slow_neighbour),
		       SCENE(slow_wildcard), SCENE(slow_thread), SCENE(slow_polls),
		       SCENE(slow_transfer), SCENE(healthy) };
	const char *scene = argv[argc - 1];
	int size, provided;

	MPI_Init_thread(&argc, &argv,
			strcmp(scene, "slow_thread") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
			&provided);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	left = (rank + size - 1) % size;
	right = (rank + 1) % size;
	MPI_Barrier(WORLD);
	if (rank == 0 && puts("ready") >= 0)
		fflush(stdout);
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(scene, scenes[i].name) == 0)
			scenes[i].function();
	return MPI_Finalize();
}
