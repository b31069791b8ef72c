#include "import/profiles/profiles.h"
#include "profile_fuzzing.h"

static struct error *decode(struct result *result, struct mapped_file rest)
{
	vector_extend(&result->locations, 1);
	TRY(tau_decode(result, next_part(&rest), 0, true));
	return rest.size ? tau_decode(result, rest, 0, false) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return fuzz_profile(decode, bytes, size);
}
