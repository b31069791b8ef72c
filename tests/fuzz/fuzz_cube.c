#include "base/text_buffer.h"
#include "import/xml/cube.h"
#include "profile_fuzzing.h"

enum {
	BLOCK = 512
};

/* An input is an archive, or else the members of one, whose sizes can then change freely. */
static struct error *decode(struct result *result, struct mapped_file rest)
{
	static const char *const names[] = { "anchor.xml", "0.index", "0.data", "1.index",
					     "1.data" };
	scoped(vector_release) text_buffer archive = { 0 };

	if (!memmem(rest.bytes, rest.size, "\n----\n", 6))
		return cube_decode(result, rest.bytes, rest.size);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct mapped_file member = next_part(&rest);
		char header[BLOCK] = { [257] = 'u', 's', 't', 'a', 'r' };
		snprintf(header, 100, "%s", names[i]);
		snprintf(header + 124, 12, "%o", (unsigned)member.size);
		buffer_add(&archive, header, BLOCK);
		buffer_add(&archive, (const char *)member.bytes, member.size);
		vector_extend(&archive, roundup(archive.count, BLOCK));
	}
	vector_extend(&archive, archive.count + BLOCK);
	return cube_decode(result, (const uint8_t *)archive.items, archive.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	return fuzz_profile(decode, bytes, size);
}
