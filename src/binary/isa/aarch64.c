#include <string.h>

#include "binary/isa/fixed_width.h"

static const struct flow_pattern patterns[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },	/* b */
	{ 0xfc000000, 0x94000000, FLOW_CALL, 0, 26 },	/* bl */
	{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 }, /* tbz, tbnz */
	{ 0xfeff0000, 0xd61f0000, FLOW_JUMP_INDIRECT }, /* br, also with authentication */
	{ 0xfeff0000, 0xd63f0000, FLOW_CALL_INDIRECT }, /* blr, likewise */
	{ 0xffff0000, 0xd65f0000, FLOW_RETURN },	/* ret, likewise */
	{ 0xffffffff, 0xd503201f, FLOW_PADDING },	/* nop */
	{ 0xffe0001f, 0xd4200000, FLOW_TRAP },		/* brk */
	{ 0xffff0000, 0x00000000, FLOW_TRAP },		/* udf */
};

static bool is_neon(uint32_t word)
{
	return (word & 0x9e000000) == 0x0e000000;
}

/* The integer and the floating-point data-processing groups of SVE. */
static bool is_sve_arithmetic(uint32_t word)
{
	return (word & 0xfe000000) == 0x64000000 || (word & 0xff200000) == 0x44000000 ||
	       ((word & 0xff200000) == 0x04000000 && (word & 0x00180000) != 0x00100000) ||
	       (word & 0xff20e000) == 0x04200000;
}

/* The floating-point groups with two and with three sources, and fsqrt. */
static bool is_scalar_arithmetic(uint32_t word)
{
	return (word & 0xff200c00) == 0x1e200800 || word >> 24 == 0x1f ||
	       (word & 0xff3ffc00) == 0x1e21c000;
}

/* Loads and stores of Q registers, of pairs of them, of structures, and SVE's contiguous ones. */
static bool moves_vector(uint32_t word)
{
	return (word & 0xfe800000) == 0x3c800000 || (word & 0xfe000000) == 0xac000000 ||
	       (word & 0xbf000000) == 0x0c000000 || (word & 0xbe000000) == 0xa4000000;
}

static void decode(struct instruction *instruction, size_t left)
{
	uint32_t word = fixed_width_decode(instruction, left, patterns, COUNT_OF(patterns));

	instruction->may_be_vector = is_neon(word) || is_sve_arithmetic(word) ||
				     moves_vector(word) || is_scalar_arithmetic(word);
}

static uint16_t whole_register(unsigned reg)
{
	if (reg == ARM64_REG_W29 || reg == ARM64_REG_W30)
		return reg == ARM64_REG_W29 ? ARM64_REG_X29 : ARM64_REG_X30;
	return reg >= ARM64_REG_W0 && reg <= ARM64_REG_W28 ? reg - ARM64_REG_W0 + ARM64_REG_X0
							   : reg;
}

static struct operation load(const cs_arm64_op *source, uint8_t size, bool is_signed)
{
	if (source->type != ARM64_OP_MEM)
		return (struct operation){ .kind = OPERATION_OTHER };
	return (struct operation){ .kind = OPERATION_LOAD,
				   .base = whole_register(source->mem.base),
				   .index = whole_register(source->mem.index),
				   .shift = source->shift.value,
				   .offset = source->mem.disp,
				   .size = size,
				   .is_signed = is_signed };
}

static struct operation sum(uint16_t base, const cs_arm64_op *addend)
{
	struct operation operation = { .kind = OPERATION_SUM, .base = base };

	if (addend->type == ARM64_OP_IMM) {
		operation.offset = (uint64_t)addend->imm << addend->shift.value;
	} else {
		operation.index = whole_register(addend->reg);
		operation.shift = addend->shift.value;
		operation.is_signed = addend->ext >= ARM64_EXT_SXTB;
	}
	return operation;
}

static struct operation compute(const cs_insn *instruction, const cs_arm64_op *operands)
{
	bool wide = whole_register(operands[0].reg) == operands[0].reg;

	switch (instruction->id) {
	case ARM64_INS_ADR:
	case ARM64_INS_ADRP:
	case ARM64_INS_MOV:
		return sum(NO_REGISTER, &operands[1]);
	case ARM64_INS_ADD:
		return wide ? sum(operands[1].reg, &operands[2]) : (struct operation){ 0 };
	case ARM64_INS_LDRB:
	case ARM64_INS_LDRSB:
		return load(&operands[1], 1, instruction->id == ARM64_INS_LDRSB);
	case ARM64_INS_LDRH:
	case ARM64_INS_LDRSH:
		return load(&operands[1], 2, instruction->id == ARM64_INS_LDRSH);
	case ARM64_INS_LDRSW:
		return load(&operands[1], 4, true);
	case ARM64_INS_LDR:
		return load(&operands[1], wide ? 8 : 4, false);
	default:
		return (struct operation){ .kind = OPERATION_OTHER };
	}
}

static struct operation lift(const struct instruction *instruction)
{
	struct disassembled known;
	const cs_arm64_op *operands = known.detail.arm64.operands;
	const char *mnemonic = known.instruction.mnemonic;

	if (!fixed_width_disassemble(CS_ARCH_ARM64, instruction, &known) ||
	    operands[0].type != ARM64_OP_REG)
		return (struct operation){ .kind = OPERATION_OTHER };
	if (instruction->flow == FLOW_JUMP_INDIRECT)
		return (struct operation){ .kind = OPERATION_SUM,
					   .result = JUMP_REGISTER,
					   .base = operands[0].reg };
	if (strcmp(mnemonic, "cmp") == 0 && operands[1].type == ARM64_OP_IMM)
		return (struct operation){ .kind = OPERATION_COMPARE, .offset = operands[1].imm };

	struct operation operation = compute(&known.instruction, operands);
	if (instruction->flow == FLOW_NEXT && !mnemonic_has_stem(mnemonic, "st cmp cmn ccm tst"))
		operation.result = whole_register(operands[0].reg);
	return operation;
}

static struct vector_use vector_use(const struct instruction *instruction)
{
	struct disassembled known;
	uint32_t word = fixed_width_bits(instruction);

	/* The processor, not the code, decides the width of SVE. This is the least it can be. */
	if (is_sve_arithmetic(word))
		return packed_arithmetic(128);
	if (is_scalar_arithmetic(word))
		return (struct vector_use){ .is_scalar = true };
	if (moves_vector(word))
		return (struct vector_use){ .is_packed = true };
	if (!fixed_width_disassemble(CS_ARCH_ARM64, instruction, &known) ||
	    mnemonic_has_stem(known.instruction.mnemonic,
			      "mov mvn fmov dup ins umov smov ext zip uzp trn tbl tbx rev bi bsl "
			      "cnt addv uaddlv"))
		return packed_arithmetic(0);
	return packed_arithmetic(word & 1u << 30 ? 128 : 64);
}

static void format(const struct instruction *instruction, char text[INSTRUCTION_TEXT_SIZE])
{
	fixed_width_format(CS_ARCH_ARM64, instruction, text);
}

static bool is_page_into_x16(uint32_t word)
{
	return (word & 0x9f00001f) == 0x90000010;
}

/* Stubs vary in length, but each has "adrp x16, PAGE; ldr x17, [x16, OFFSET]". */
static bool find_stub(const struct elf_file *file, uint64_t address, struct stub *stub)
{
	static const uint32_t landing_mark = 0xd503245f; /* bti c */
	const struct section *section = plt_section_at(file, address);
	uint64_t at = address & ~3ull;

	if (!section)
		return false;
	at += fixed_width_word(file, at) == landing_mark ? 4 : 0;
	for (int steps = 0; !is_page_into_x16(fixed_width_word(file, at)); at -= 4)
		if (at <= section->header.sh_addr || ++steps > 8)
			return false;

	uint32_t page = fixed_width_word(file, at), fetch = fixed_width_word(file, at + 4);
	stub->slot = (at & ~0xfffull) + (signed_field(page, 5, 19) * 4 + (page >> 29 & 3)) * 4096 +
		     (fetch >> 10 & 0xfff) * 8;
	stub->start = fixed_width_word(file, at - 4) == landing_mark ? at - 4 : at;
	stub->end = at + 4;
	for (uint32_t word; plt_section_at(file, stub->end) == section && stub->end < at + 32 &&
			    !is_page_into_x16(word = fixed_width_word(file, stub->end)) &&
			    word != landing_mark;)
		stub->end += 4;
	return stub->start <= address && address < stub->end;
}

const struct isa isa_aarch64 = {
	.decode = decode,
	.lift = lift,
	.vector_use = vector_use,
	.format = format,
	.find_stub = find_stub,
	.first_argument = ARM64_REG_X0,
	.relocations = { R_AARCH64_RELATIVE, R_AARCH64_ABS64 },
};
