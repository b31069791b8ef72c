/* The unwinder's small x86-64 decoder against Zydis, which the measured process cannot use. */
#include "check.h"

#ifdef __x86_64__

#include <Zydis/Zydis.h>

#include "base/hash.h"
#include "unwind/x86_64/decode.h"

/* Forms that no compiler emits, and which the decoder does not know. */
static bool is_exotic(const ZydisDecodedInstruction *instruction)
{
	bool is_narrow = instruction->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE;

	return (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
	       instruction->meta.isa_ext == ZYDIS_ISA_EXT_SSE4A ||
	       instruction->meta.isa_ext == ZYDIS_ISA_EXT_PADLOCK ||
	       instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
	       (is_narrow && instruction->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) ||
	       (instruction->address_width == 32 && (instruction->opcode & 0xfc) == 0xa0);
}

TEST(lengths_agree_with_zydis_on_random_instructions)
{
	static const uint8_t leads[] = { 0x0f, 0x48, 0x62, 0x66, 0x8f, 0xc4, 0xc5, 0xf3 };
	ZydisDecoder decoder;
	size_t compared = 0;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (uint64_t seed = 1; seed <= 400000; seed++) {
		uint64_t words[2] = { hash_mix(hash_mix(0, seed), 1),
				      hash_mix(hash_mix(0, seed), 2) };
		struct cursor code = cursor_over(words, sizeof words);
		ZydisDecodedInstruction theirs;
		struct x86_instruction ours;

		if (seed % 2)
			*(uint8_t *)words = leads[seed / 2 % COUNT_OF(leads)];
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, words, sizeof words,
								&theirs)) ||
		    is_exotic(&theirs))
			continue;
		x86_decode(&code, &ours);
		if (code.failed || sizeof words - cursor_left(&code) != theirs.length)
			fail_msg("%s, %016lx, has %d bytes",
				 ZydisMnemonicGetString(theirs.mnemonic),
				 __builtin_bswap64(words[0]), theirs.length);
		compared++;
	}
	assert_true(compared > 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lengths_agree_with_zydis_on_random_instructions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

#include <stdio.h>

int main(void)
{
	puts("skipped: the decoder is built for x86-64 only");
}

#endif
