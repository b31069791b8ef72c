/* A serial stand-in for MPI, as some solvers ship, and with -DCALLER the code that uses it. */
int MPI_Allreduce(const int *in, int *out, int count, int type, int op, int comm);

#ifdef CALLER
int main(void)
{
	int in = 5, out = 0;

	return MPI_Allreduce(&in, &out, 1, 2, 3, 4) != 10 || out != 5;
}
#else
int MPI_Allreduce(const int *in, int *out, int count, int type, int op, int comm)
{
	*out = *in;
	return count + type + op + comm;
}
#endif
