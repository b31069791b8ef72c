#include "import/profiles/profiles.h"
#include "profile_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return fuzz_profile(folded_decode, bytes, size);
}
