/* Any bytes as a core file. */
#include "debug/job/core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(job_release) struct job job = { 0 };
	scoped(free_pointer) uint8_t *copy = allocate(size + 1, 1);

	/* The binaries that it names are then nowhere, so that no file is opened. */
	for (size_t i = 0; i < size; i++)
		copy[i] = i && data[i - 1] == '/' ? '?' : data[i];
	error_free(core_portray(&job, &(struct mapped_file){ copy, size }, "core",
				&(struct import_options){ 0 }, (const char *[]){ NULL }));
	return 0;
}
