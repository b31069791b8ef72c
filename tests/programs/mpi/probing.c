/*
 * Prints whether a function seems to exist, to a weak reference and to dlsym. With -DUSES_MPI that
 * is one of MPI 4, after MPI_Init; without, it is MPI_Init itself.
 */
#include <dlfcn.h>
#include <stdio.h>

#ifdef USES_MPI
int MPI_Init(int *argc, char ***argv), MPI_Finalize(void);
int MPI_Send_c(void) __attribute__((weak));

int main(void)
{
	MPI_Init(NULL, NULL);
	printf("%d %d\n", MPI_Send_c != NULL, dlsym(RTLD_DEFAULT, "MPI_Send_c") != NULL);
	return MPI_Finalize();
}
#else
int MPI_Init(int *argc, char ***argv) __attribute__((weak));

int main(void)
{
	printf("%d %d\n", MPI_Init != NULL,
	       dlsym(RTLD_DEFAULT, "MPI_Init") || dlsym(RTLD_DEFAULT, "GOMP_parallel"));
	return 0;
}
#endif
