/* Counts stores to a variable through tarry's own API, and prints what it read at each step. */
#include <stdio.h>
#include <tarry/counters.h>

static volatile long cell;

static void store(int times)
{
	while (times--)
		cell = times;
}

static void show(struct tarry_counters *counters)
{
	long long counts[2] = { 0 };

	if (tarry_counters_read(counters, counts) == 0)
		printf("%lld %d\n", counts[1], counts[0] > 0);
}

int main(void)
{
	char events[64];

	if (!tarry_counters_open("page-falts"))
		puts(tarry_counters_error());
	snprintf(events, sizeof events, "task-clock,mem:%p/8:w:u", (void *)&cell);
	struct tarry_counters *counters = tarry_counters_open(events);
	if (!counters || tarry_counters_size(counters) != 2)
		return 1;
	store(1000);
	show(counters);
	tarry_counters_start(counters);
	store(30);
	show(counters);
	tarry_counters_stop(counters);
	store(1000);
	tarry_counters_start(counters);
	store(12);
	show(counters);
	tarry_counters_reset(counters);
	store(5);
	tarry_counters_stop(counters);
	show(counters);
	printf("%s %g\n", tarry_counters_name(counters, 0), tarry_counters_coverage(counters, 1));
	tarry_counters_close(counters);
	return 0;
}
