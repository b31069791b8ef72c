/* An OMPT tool that counts parallel regions. */
#include <stdio.h>

#include "../../../src/runtime/omp/ompt_abi.h"

static int regions;

static void count_region(void)
{
	regions++;
}

static int initialize(ompt_lookup *lookup, int device, union ompt_data *data)
{
	(void)device, (void)data;
	return ((ompt_set_callback *)lookup("ompt_set_callback"))(OMPT_PARALLEL_BEGIN,
								  count_region);
}

static void finalize(union ompt_data *data)
{
	(void)data;
	fprintf(stderr, "the other tool saw %d regions\n", regions);
}

struct ompt_tool *ompt_start_tool(void)
{
	static struct ompt_tool tool = { initialize, finalize };

	return &tool;
}
