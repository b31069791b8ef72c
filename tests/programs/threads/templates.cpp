/* One directive in two instances of a template. */
static volatile int values[3];

template <int N> __attribute__((noinline)) void for_all()
{
#pragma omp parallel num_threads(2) // line of the region
	{
#pragma omp barrier
		values[N] = N;
	}
}

int main()
{
	for_all<1>();
	for_all<2>();
}
