#include "import/profiles/profiles.h"
#include "profile_fuzzing.h"

static struct error *decode(struct result *result, struct mapped_file rest)
{
	struct mapped_file meta = next_part(&rest);

	return hpctoolkit_decode(result, meta, rest);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return fuzz_profile(decode, bytes, size);
}
