/* What one read of two running counters costs: through tarry's library, and through PAPI's. */
#include <papi.h>
#include <tarry/counters.h>

#include "base/clock.h"
#include "bench.h"

enum {
	BATCHES = 101,
	READS = 2000
};

static struct tarry_counters *counters;
static int papi_set = PAPI_NULL;

static double median_ns(bool through_papi)
{
	double batches[BATCHES];
	long long counts[2];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);
		for (int i = 0; i < READS; i++)
			if (through_papi ? PAPI_read(papi_set, counts)
					 : tarry_counters_read(counters, counts))
				exit(1);
		batches[batch] = (double)(clock_ns(CLOCK_MONOTONIC) - start) / READS;
	}
	return median(batches, BATCHES);
}

int main(void)
{
	counters = tarry_counters_open("PAPI_TOT_CYC,PAPI_TOT_INS");
	if (!counters || tarry_counters_start(counters))
		return 1;
	print_result("tarry", median_ns(false));
	tarry_counters_close(counters);

	if (PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&papi_set) ||
	    PAPI_add_event(papi_set, PAPI_TOT_CYC) || PAPI_add_event(papi_set, PAPI_TOT_INS) ||
	    PAPI_start(papi_set))
		return 1;
	print_result("papi", median_ns(true));
	return 0;
}
