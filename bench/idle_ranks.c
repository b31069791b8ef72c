/* Ranks that wake often, and tell how late any of them was while the file "watch" existed. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum {
	NAP_US = 5000
};

/* Returns the longest nap. */
static double nap_while(const char *file, int exists)
{
	double longest = 0;

	for (double before = MPI_Wtime(); (access(file, F_OK) == 0) == exists;) {
		usleep(NAP_US);

		double now = MPI_Wtime();
		longest = now - before > longest ? now - before : longest;
		before = now;
	}
	return longest;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	printf("%d\n", getpid());
	fflush(stdout);
	nap_while("watch", 0);
	printf("%f\n", nap_while("watch", 1) - NAP_US * 1e-6);
	fflush(stdout);
	nap_while("end", 0);
	return MPI_Finalize();
}
