/* A region that follows a reduction in one function. */
double values[1000];

void normalise(int n)
{
	double sum = 0;

#pragma omp parallel for reduction(+ : sum)
	for (int i = 0; i < n; i++)
		sum += values[i];
#pragma omp parallel for
	for (int i = 0; i < n; i++)
		values[i] /= sum;
}

int main(int argc, char **argv __attribute__((unused)))
{
	normalise(argc);
}
