/*
 * mpi_threads THREADS CALLS: each thread makes that many MPI calls. While all still live, it prints
 * its peak resident memory and that of its parent, which is `tarry run` when it is measured.
 */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"

static long calls;
static pthread_barrier_t meeting;

static void *work(void *communicator)
{
	double out = 1, in;

	for (long i = 0; i < calls; i++)
		MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, *(MPI_Comm *)communicator);
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
	return NULL;
}

static void print_peak(const char *name, pid_t process)
{
	char line[256];

	snprintf(line, sizeof line, "/proc/%d/status", process);
	FILE *status = fopen(line, "r");
	if (!status)
		return;
	while (fgets(line, sizeof line, status))
		if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
			print_result(name, strtod(line + strlen("VmHWM:"), NULL));
	fclose(status);
}

int main(int argc, char **argv)
{
	long count = number_argument(argc, argv, 1);
	pthread_t threads[count];
	MPI_Comm communicators[count];
	int provided;

	calls = number_argument(argc, argv, 2);
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	pthread_barrier_init(&meeting, NULL, count + 1);
	for (long i = 0; i < count; i++) {
		MPI_Comm_dup(MPI_COMM_SELF, &communicators[i]);
		if (provided != MPI_THREAD_MULTIPLE ||
		    pthread_create(&threads[i], NULL, work, &communicators[i]))
			return MPI_Abort(MPI_COMM_WORLD, 1);
	}
	pthread_barrier_wait(&meeting);
	print_peak("peak_kib", getpid());
	print_peak("parent_peak_kib", getppid());
	pthread_barrier_wait(&meeting);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	MPI_Finalize();
	return 0;
}
