/* Adds to libgomp an entry point that it has after GCC 16. */
void GOMP_barrier(void);

void GOMP_barrier_ext(int kind)
{
	(void)kind;
	GOMP_barrier();
}
