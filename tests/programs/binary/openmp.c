/* "K.D" marks the loop at depth D in the K-th function. */
double values[1000], grid[100][1000];

void before(void)
{
	values[0] = 1;
}

void flat(int n)
{
#pragma omp parallel for
	for (int i = 1; i < n; i++) // 1.1
		values[i] = values[i] / 3 + i;
}

void nested(int n, int rows)
{
#pragma omp parallel for
	for (int row = 0; row < rows; row++) // 2.1
		for (int i = 0; i < n; i++)  // 2.2
			grid[row][i] += values[i];
}

void reduced(int n, int rows)
{
	double total = 0;

#pragma omp parallel for
	for (int row = 0; row < rows; row++) { // 3.1
		double sum = total;
		for (int i = 0; i < n; i++) // 3.2
			sum += grid[row][i];
		values[row] = sum;
	}
}

void dynamic(int n)
{
#pragma omp parallel for schedule(dynamic, 8)
	for (int i = 1; i < n; i++) { // 4.1
		double third = values[i] / 3;
		values[i] = third + i;
	}
}

int main(int argc, char **argv __attribute__((unused)))
{
	flat(argc);
}
