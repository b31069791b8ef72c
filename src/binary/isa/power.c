#include "binary/isa/fixed_width.h"

static const struct flow_pattern patterns[] = {
	{ 0xfc000003, 0x48000000, FLOW_JUMP, 2, 24 },	/* b */
	{ 0xfc000003, 0x48000001, FLOW_CALL, 2, 24 },	/* bl */
	{ 0xfe800003, 0x42800000, FLOW_JUMP, 2, 14 },	/* bc, always */
	{ 0xfc000003, 0x40000000, FLOW_BRANCH, 2, 14 }, /* bc */
	{ 0xfe8007ff, 0x4e800020, FLOW_RETURN },	/* blr */
	{ 0xfc0007ff, 0x4c000020, FLOW_RETURN_OR_NEXT },
	{ 0xfe8007ff, 0x4e800420, FLOW_JUMP_INDIRECT }, /* bctr */
	{ 0xfc0003ff, 0x4c000021, FLOW_CALL_INDIRECT }, /* bctrl, blrl */
	{ 0xffffffff, 0x60000000, FLOW_PADDING },	/* nop */
	{ 0xffffffff, 0x60420000, FLOW_PADDING },	/* the nop that ends a dispatch group */
	{ 0xffffffff, 0x7fe00008, FLOW_TRAP },		/* trap */
	{ 0xfc000000, 0x00000000, FLOW_TRAP },		/* data, such as a traceback table */
};

enum {
	OPCODE_ALTIVEC = 4,
	OPCODE_VSX = 60,
};

/* lxvw4x, lxvd2x and their stores; lvx, stvx; lxv, stxv. */
static bool moves_vector(uint32_t word)
{
	return (word & 0xfc00067e) == 0x7c000618 || (word & 0xfc0006fe) == 0x7c0000ce ||
	       (word & 0xfc000003) == 0xf4000001;
}

/* From fdiv to fnmadd, in single and double precision. VSX has more. */
static bool is_scalar_arithmetic(uint32_t word)
{
	return (word >> 26 == 59 || word >> 26 == 63) && (word >> 1 & 31) >= 18;
}

static void decode(struct instruction *instruction, size_t left)
{
	uint32_t word = fixed_width_decode(instruction, left, patterns, COUNT_OF(patterns));

	instruction->may_be_vector = word >> 26 == OPCODE_ALTIVEC || word >> 26 == OPCODE_VSX ||
				     moves_vector(word) || is_scalar_arithmetic(word);
}

static struct operation load(const cs_ppc_op *operands, uint8_t size)
{
	struct operation operation = { .kind = OPERATION_LOAD, .size = size };

	if (operands[1].type == PPC_OP_MEM) {
		operation.base = operands[1].mem.base;
		operation.offset = operands[1].mem.disp;
	} else {
		operation.base = operands[1].reg;
		operation.index = operands[2].reg;
	}
	return operation;
}

static struct operation compute(const cs_insn *instruction, const cs_ppc_op *operands)
{
	struct operation sum = { .kind = OPERATION_SUM, .base = operands[1].reg };

	switch (instruction->id) {
	case PPC_INS_ADDIS:
		sum.offset = (int16_t)operands[2].imm * 0x10000ll;
		return sum;
	case PPC_INS_ADDI:
		sum.offset = (int16_t)operands[2].imm;
		return sum;
	case PPC_INS_ADD:
		sum.index = operands[2].reg;
		return sum;
	case PPC_INS_MR:
	case PPC_INS_EXTSW:
		return sum;
	case PPC_INS_LWA:
	case PPC_INS_LWAX:
	case PPC_INS_LWZ:
	case PPC_INS_LWZX:
		return load(operands, 4);
	case PPC_INS_LD:
	case PPC_INS_LDX:
		return load(operands, 8);
	default:
		return (struct operation){ .kind = OPERATION_OTHER };
	}
}

static struct operation lift(const struct instruction *instruction)
{
	struct operation move = { .kind = OPERATION_SUM,
				  .result = JUMP_REGISTER,
				  .base = PPC_REG_CTR };
	struct disassembled known;
	const cs_ppc *detail = &known.detail.ppc;
	const char *mnemonic = known.instruction.mnemonic;

	if (instruction->flow == FLOW_JUMP_INDIRECT)
		return move;
	if (instruction->flow != FLOW_NEXT ||
	    !fixed_width_disassemble(CS_ARCH_PPC, instruction, &known) ||
	    detail->operands[0].type != PPC_OP_REG)
		return (struct operation){ .kind = OPERATION_OTHER };
	if (mnemonic_has_stem(mnemonic, "mtctr")) {
		move.result = PPC_REG_CTR;
		move.base = detail->operands[0].reg;
		return move;
	}
	if (mnemonic_has_stem(mnemonic, "cmplwi cmpldi"))
		return (struct operation){ .kind = OPERATION_COMPARE,
					   .offset = detail->operands[detail->op_count - 1].imm };

	struct operation operation = compute(&known.instruction, detail->operands);
	if (!mnemonic_has_stem(mnemonic, "st cmp mt"))
		operation.result = detail->operands[0].reg;
	return operation;
}

static struct vector_use vector_use(const struct instruction *instruction)
{
	static const char arithmetic[] =
		"xvadd xvsub xvmul xvdiv xvsqrt xvre xvrsqrt xvm xvnm xvcmp "
		"vadd vsub vmul vmadd vnmsub vmsum vmin vmax vavg vcmp";
	struct disassembled known;

	if (moves_vector(fixed_width_bits(instruction)))
		return (struct vector_use){ .is_packed = true };

	if (is_scalar_arithmetic(fixed_width_bits(instruction)))
		return (struct vector_use){ .is_scalar = true };
	if (!fixed_width_disassemble(CS_ARCH_PPC, instruction, &known))
		return packed_arithmetic(0);

	const char *mnemonic = known.instruction.mnemonic;
	if (mnemonic_has_stem(mnemonic, "xsadd xssub xsdiv xssqrt xsre xsrsqrt xsm xsnm"))
		return (struct vector_use){ .is_scalar = true };

	bool computes =
		mnemonic_has_stem(mnemonic, arithmetic) && !mnemonic_has_stem(mnemonic, "xvmov");
	return packed_arithmetic(computes ? 128 : 0);
}

static void format(const struct instruction *instruction, char text[INSTRUCTION_TEXT_SIZE])
{
	fixed_width_format(CS_ARCH_PPC, instruction, text);
}

/* Stubs stand among the functions: "[std r2]; [addis r12, r2, HIGH]; ld r12, LOW; mtctr; bctr". */
static bool find_stub(const struct elf_file *file, uint64_t address, struct stub *stub)
{
	static const uint32_t save_toc = 0xf8410018, mtctr_r12 = 0x7d8903a6, bctr = 0x4e800420;
	uint64_t jump = address & ~3ull;

	while (fixed_width_word(file, jump) != bctr)
		if ((jump += 4) - address > 16)
			return false;

	uint32_t low = fixed_width_word(file, jump - 8), high = fixed_width_word(file, jump - 12);
	if (fixed_width_word(file, jump - 4) != mtctr_r12 || (low & 0xffe00003) != 0xe9800000)
		return false;
	*stub = (struct stub){ jump - 8, jump + 4, toc_of(file) + signed_field(low, 0, 16) };
	if ((high & 0xffff0000) == 0x3d820000) {
		stub->slot += signed_field(high, 0, 16) * 0x10000;
		stub->start -= 4;
	}
	if (fixed_width_word(file, stub->start - 4) == save_toc)
		stub->start -= 4;
	return stub->start <= address;
}

const struct isa isa_power = {
	.decode = decode,
	.lift = lift,
	.vector_use = vector_use,
	.format = format,
	.find_stub = find_stub,
	.toc_register = PPC_REG_R2,
	.relocations = { R_PPC64_RELATIVE, R_PPC64_ADDR64 },
};
