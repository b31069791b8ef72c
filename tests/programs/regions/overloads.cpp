/* Functions that differ only in their parameters, each called 1,000 times. */
static volatile long sum;

struct cell {
	__attribute__((noinline)) cell();
	__attribute__((noinline)) explicit cell(int value);
};

cell::cell()
{
	sum = sum + 1;
}

cell::cell(int value)
{
	sum = sum + value;
}

int main()
{
	for (int i = 0; i < 1000; i++) {
		cell empty, full(i);
	}
}
