/* Built against an installed tarry. */
#include <stdio.h>
#include <tarry/counters.h>
#include <tarry/regions.h>

int main(void)
{
	tarry_begin("phase");
	/* Machines may forbid counting, but none knows this event. */
	if (!tarry_counters_open("no-such-event"))
		puts("refused");
	tarry_end("phase");
	return 0;
}
