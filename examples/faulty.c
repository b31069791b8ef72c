/*
 * Heat spreads around a ring of ranks, and one planted bug spoils it. docs/guide.md finds each.
 *
 *     mpicc -O2 -g -pthread -o faulty faulty.c
 *     mpirun -n 4 ./faulty [tag|skip|locks|spin|crash|wrong]
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define SEPARATE __attribute__((noinline)) /* so that gdb finds the arguments at any -O */

enum {
	CELLS = 1000,
	STEPS = 20,
	BAD_STEP = 10,
	TAG_HALO = 7
};

static const char *bug = "";
static int rank, size;
static double heat[1 + CELLS]; /* the first is a copy of the left neighbour's last */
static double *volatile probe = heat;
static volatile double rate = 0.25;

static int strikes(const char *name, int step)
{
	return strcmp(bug, name) == 0 && rank == 1 && step == BAD_STEP;
}

static SEPARATE void exchange(int step)
{
	int left = (rank + size - 1) % size, right = (rank + 1) % size;
	int tag = strikes("tag", step) ? TAG_HALO + 1 : TAG_HALO;
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(&heat[0], 1, MPI_DOUBLE, left, TAG_HALO, MPI_COMM_WORLD, &requests[0]);
	MPI_Isend(&heat[CELLS], 1, MPI_DOUBLE, right, tag, MPI_COMM_WORLD, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static SEPARATE void relax(int step)
{
	if (strikes("wrong", step))
		rate = -3;
	if (strikes("crash", step))
		probe = NULL;
	for (int i = CELLS; i > 0; i--)
		heat[i] += rate * (heat[i - 1] - heat[i]);
	heat[0] = *probe;
	while (strikes("spin", step) && rate > 0)
		rate = rate / 2 + 0.125;
}

static SEPARATE double hottest(int step)
{
	double own = 0, all = 0;

	for (int i = 1; i <= CELLS; i++)
		own = heat[i] > own ? heat[i] : own;
	if (!strikes("skip", step + BAD_STEP - STEPS))
		MPI_Allreduce(&own, &all, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
	return all;
}

static pthread_mutex_t grid_lock = PTHREAD_MUTEX_INITIALIZER, file_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void *write_grid(void *unused)
{
	pthread_mutex_lock(&file_lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&grid_lock);
	pthread_mutex_unlock(&grid_lock);
	pthread_mutex_unlock(&file_lock);
	return unused;
}

static SEPARATE void checkpoint(void)
{
	pthread_t writer;

	pthread_barrier_init(&both_hold_one, NULL, 2);
	pthread_create(&writer, NULL, write_grid, NULL);
	pthread_mutex_lock(&grid_lock);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&file_lock);
	pthread_mutex_unlock(&file_lock);
	pthread_mutex_unlock(&grid_lock);
	pthread_join(writer, NULL);
}

int main(int argc, char **argv)
{
	double most = 0;
	int provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (argc > 1)
		bug = argv[1];
	heat[1] = 100;
	for (int step = 1; step <= STEPS; step++) {
		exchange(step);
		relax(step);
		if (strikes("locks", step))
			checkpoint();
		most = hottest(step);
	}
	if (rank == 0)
		printf("the hottest cell has %.3g degrees\n", most);
	MPI_Finalize();
	return 0;
}
