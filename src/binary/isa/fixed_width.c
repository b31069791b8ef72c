#include "binary/isa/fixed_width.h"

#include <pthread.h>
#include <stdio.h>

#include "binary/lazy_library.h"

#define QUOTED(text) #text
#define CAPSTONE_SONAME(major) "libcapstone.so." QUOTED(major)

uint32_t fixed_width_decode(struct instruction *instruction, size_t left,
			    const struct flow_pattern *patterns, size_t count)
{
	instruction->size = MIN(left, 4);

	uint32_t word = fixed_width_bits(instruction);
	for (const struct flow_pattern *pattern = patterns; pattern < patterns + count; pattern++) {
		if ((word & pattern->mask) != pattern->bits)
			continue;
		instruction->flow = pattern->flow;
		if (pattern->offset_width)
			instruction->target =
				instruction->address + 4 * signed_field(word, pattern->offset_shift,
									pattern->offset_width);
		break;
	}
	return word;
}

static struct {
	__typeof__(cs_open) *open;
	__typeof__(cs_option) *option;
	__typeof__(cs_disasm_iter) *disassemble;
} capstone;
static csh handles[CS_ARCH_MAX];

static void load_capstone(void)
{
	static const char *const names[] = { "cs_open", "cs_option", "cs_disasm_iter" };

	if (!lazy_library_load(CAPSTONE_SONAME(CS_API_MAJOR), names, &capstone, COUNT_OF(names),
			       "jump tables and vector widths are not recognised"))
		return;
	if (!capstone.open(CS_ARCH_ARM64, CS_MODE_ARM, &handles[CS_ARCH_ARM64]))
		capstone.option(handles[CS_ARCH_ARM64], CS_OPT_DETAIL, CS_OPT_ON);
	if (!capstone.open(CS_ARCH_PPC, CS_MODE_64, &handles[CS_ARCH_PPC]))
		capstone.option(handles[CS_ARCH_PPC], CS_OPT_DETAIL, CS_OPT_ON);
}

bool fixed_width_disassemble(cs_arch architecture, const struct instruction *instruction,
			     struct disassembled *result)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	/* Capstone fills tables on first use, some of which all handles share. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const uint8_t *bytes = instruction->bytes;
	uint64_t address = instruction->address;
	size_t size = instruction->size;

	pthread_once(&once, load_capstone);
	if (!handles[architecture])
		return false;
	*result = (struct disassembled){ .instruction.detail = &result->detail };
	pthread_mutex_lock(&lock);
	bool known = capstone.disassemble(handles[architecture], &bytes, &size, &address,
					  &result->instruction);
	pthread_mutex_unlock(&lock);
	return known;
}

void fixed_width_format(cs_arch architecture, const struct instruction *instruction,
			char text[INSTRUCTION_TEXT_SIZE])
{
	struct disassembled known;

	if (fixed_width_disassemble(architecture, instruction, &known))
		snprintf(text, INSTRUCTION_TEXT_SIZE, "%s%s%s", known.instruction.mnemonic,
			 known.instruction.op_str[0] ? " " : "", known.instruction.op_str);
}

uint32_t fixed_width_word(const struct elf_file *file, uint64_t address)
{
	struct cursor code = elf_file_read(file, address);

	return cursor_unsigned(&code, 4);
}
