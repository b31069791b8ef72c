/* Whatever a file holds, reading it as any of PerfSuite's is safe. */
#include <sys/mman.h>
#include <unistd.h>

#include "import/xml/perfsuite.h"
#include "profile_fuzzing.h"

static struct error *decode(struct result *result, struct mapped_file contents)
{
	static FILE *sink;
	scoped(descriptor_release) int file = memfd_create("input", MFD_CLOEXEC);
	scoped(free_pointer) char *path = text_format("/proc/self/fd/%d", file);

	if (!sink)
		sink = fopen("/dev/null", "we");
	if (write(file, contents.bytes, contents.size) < 0)
		return error_errno("cannot write");
	error_free(perfsuite_print_events(path, sink));
	error_free(perfsuite_print_metrics(path, sink));
	return perfsuite_import(result, path, &(struct import_options){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return fuzz_profile(decode, bytes, size);
}
