/* `spin` has three calls from `thrice` for each one from `once`, and all cost the same. */

static volatile double sink;

__attribute__((noinline)) static void spin(void)
{
	for (int i = 0; i < 1000000; i++)
		sink = sink * 0.5 + 1;
}

__attribute__((noinline)) static void once(void)
{
	spin();
}

__attribute__((noinline)) static void thrice(void)
{
	for (int i = 0; i < 3; i++)
		spin();
}

// NOLINTNEXTLINE(misc-no-recursion): the profile is to have a cycle
__attribute__((noinline)) static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	sink = depth;
}

int main(void)
{
	descend(4);
	for (int i = 0; i < 20; i++) {
		once();
		thrice();
	}
	return 0;
}
