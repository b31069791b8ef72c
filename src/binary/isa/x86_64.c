#include <Zydis/Zydis.h>
#include <pthread.h>
#include <string.h>

#include "binary/isa/isa.h"

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder full_decoder, quick_decoder;
static ZydisFormatter formatter;

static __attribute__((constructor)) void start_zydis(void)
{
	ZydisDecoderInit(&full_decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	quick_decoder = full_decoder;
	ZydisDecoderEnableMode(&quick_decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
				  ZYDIS_PADDING_DISABLED);
}

static bool decode_fully(const struct instruction *instruction, struct decoded *decoded)
{
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&full_decoder, instruction->bytes,
						   instruction->size, &decoded->instruction,
						   decoded->operands));
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_INT3:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		return direct ? FLOW_BRANCH : FLOW_NEXT;
	}
}

/*
 * The bytes before an instruction's constants decide its length and flow, and programs use the same
 * few thousand of them over and over. Remembering what Zydis said makes decoding three times as
 * fast.
 */
struct shape {
	_Alignas(8) uint32_t opening; /* those bytes */
	uint8_t size, flow;
	uint8_t opening_size : 7, may_be_vector : 1;
	uint8_t target_size; /* of the distance to the target or its slot, which ends the
				instruction */
};

enum {
	SHAPE_BITS = 14
};

/* Threads share it. An entry is one word, read and written whole. */
static struct shape shapes[1 << SHAPE_BITS];

static struct shape *shape_slot(uint32_t opening)
{
	return &shapes[opening * 0x9e3779b1u >> (32 - SHAPE_BITS)];
}

static uint32_t opening_of(const uint8_t *bytes, unsigned size)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof word);
	return word & UINT32_MAX >> (32 - 8 * size);
}

static bool recall_shape(const uint8_t *bytes, struct shape *shape)
{
	static const uint8_t sizes[] = { 3, 2, 1, 4 }; /* the most common first */

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		uint32_t opening = opening_of(bytes, sizes[i]);
		__atomic_load(shape_slot(opening), shape, __ATOMIC_RELAXED);
		if (shape->opening == opening && shape->opening_size == sizes[i])
			return true;
	}
	return false;
}

static struct shape find_shape(const uint8_t *bytes, size_t left)
{
	ZydisDecodedInstruction decoded;

	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeInstruction(&quick_decoder, NULL, bytes, left, &decoded)))
		return (struct shape){ .size = 1, .flow = FLOW_TRAP };

	const ZydisDecodedInstructionRaw *raw = &decoded.raw;
	struct shape shape = { .size = decoded.length, .flow = flow_of(&decoded) };
	shape.may_be_vector =
		decoded.opcode_map != ZYDIS_OPCODE_MAP_DEFAULT && shape.flow == FLOW_NEXT;
	if (raw->imm[0].is_relative)
		shape.target_size = raw->imm[0].size / 8;
	else if (shape.flow != FLOW_NEXT && decoded.opcode == 0xff && raw->modrm.mod == 0 &&
		 raw->modrm.rm == 5)
		shape.target_size = 4; /* [rip + distance] */
	shape.opening_size = raw->disp.size	? raw->disp.offset
			     : raw->imm[0].size ? raw->imm[0].offset
						: shape.size;
	if (shape.opening_size <= 4 && left >= 4 &&
	    decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_3DNOW) {
		shape.opening = opening_of(bytes, shape.opening_size);
		__atomic_store(shape_slot(shape.opening), &shape, __ATOMIC_RELAXED);
	}
	return shape;
}

static void decode(struct instruction *instruction, size_t left)
{
	struct shape shape;

	if (left < 4 || !recall_shape(instruction->bytes, &shape) || shape.size > left)
		shape = find_shape(instruction->bytes, left);
	instruction->size = shape.size;
	instruction->flow = shape.flow;
	instruction->may_be_vector = shape.may_be_vector;
	if (shape.target_size) {
		struct cursor tail = cursor_over(
			instruction->bytes + shape.size - shape.target_size, shape.target_size);
		instruction->target =
			instruction->address + shape.size + read_signed(&tail, shape.target_size);
	}
}

static uint16_t whole_register(ZydisRegister part)
{
	return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

/* The operation that fetches an operand. */
static struct operation fetch(const struct instruction *instruction,
			      const ZydisDecodedOperand *operand)
{
	struct operation operation = { .kind = OPERATION_SUM };

	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		operation.base = whole_register(operand->reg.value);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		operation.offset = operand->imm.value.u;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM)
			operation.kind = OPERATION_LOAD;
		operation.size = operand->size / 8;
		operation.offset = operand->mem.disp.value;
		operation.index = whole_register(operand->mem.index);
		operation.shift = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0;
		if (operand->mem.base == ZYDIS_REGISTER_RIP)
			operation.offset += instruction->address + instruction->size;
		else
			operation.base = whole_register(operand->mem.base);
	}
	return operation;
}

static struct operation lift(const struct instruction *instruction)
{
	struct operation operation = { .kind = OPERATION_OTHER };
	struct decoded decoded;

	if (!decode_fully(instruction, &decoded) || !decoded.instruction.operand_count)
		return operation;

	const ZydisDecodedOperand *first = &decoded.operands[0], *second = &decoded.operands[1];
	switch (decoded.instruction.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		operation = fetch(instruction, first);
		operation.result = JUMP_REGISTER;
		return operation;
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_SUB: /* Clang compares in this way when it does not optimise. */
		if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			operation = (struct operation){ second->imm.value.u,
							.kind = OPERATION_COMPARE };
		break;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
	case ZYDIS_MNEMONIC_LEA:
		operation = fetch(instruction, second);
		break;
	case ZYDIS_MNEMONIC_ADD:
		if (first->type == ZYDIS_OPERAND_TYPE_REGISTER && first->size == 64 &&
		    second->type != ZYDIS_OPERAND_TYPE_MEMORY) {
			operation = fetch(instruction, second);
			operation.index = first->reg.value;
		}
		break;
	default:
		break;
	}
	if (first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    (first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		operation.result = whole_register(first->reg.value);
	return operation;
}

/* `packing` is 'p' for packed or 's' for scalar. */
static bool is_float_arithmetic(const char *mnemonic, char packing)
{
	mnemonic += *mnemonic == 'v';

	size_t length = strlen(mnemonic);
	return length > 3 && mnemonic[length - 2] == packing &&
	       strchr("sdh", mnemonic[length - 1]) &&
	       mnemonic_has_stem(mnemonic,
				 "add sub mul div sqrt rsqrt rcp min max fm fnm hadd hsub "
				 "dp cmp round rndscale");
}

/* Scalar code also uses packed moves, shuffles and floating-point logic, so they do not count. */
static bool is_packed_arithmetic(const char *mnemonic)
{
	mnemonic += *mnemonic == 'v';
	if (*mnemonic == 'p')
		return mnemonic_has_stem(mnemonic + 1,
					 "add sub mul madd min max avg sad abs dp hadd "
					 "sll srl sra rol ror cmp and or xor ternlog");
	return is_float_arithmetic(mnemonic, 'p');
}

static struct {
	bool packed, scalar;
} mnemonic_computes[ZYDIS_MNEMONIC_MAX_VALUE + 1];

static void classify_mnemonics(void)
{
	for (int mnemonic = 0; mnemonic <= ZYDIS_MNEMONIC_MAX_VALUE; mnemonic++) {
		const char *text = ZydisMnemonicGetString(mnemonic);
		mnemonic_computes[mnemonic].packed = is_packed_arithmetic(text);
		mnemonic_computes[mnemonic].scalar = is_float_arithmetic(text, 's');
	}
}

/* An integer operation on a register and itself only makes a constant. */
static bool makes_constant(const ZydisDecodedOperand *operands, size_t count)
{
	return count >= 2 && operands[0].element_type <= ZYDIS_ELEMENT_TYPE_INT &&
	       operands[count - 1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[count - 2].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       operands[count - 1].reg.value == operands[count - 2].reg.value;
}

static struct vector_use vector_use(const struct instruction *instruction)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct vector_use use = { 0 };
	struct decoded decoded;

	pthread_once(&once, classify_mnemonics);
	if (!decode_fully(instruction, &decoded))
		return use;

	const ZydisDecodedOperand *operands = decoded.operands;
	size_t count = decoded.instruction.operand_count_visible;
	bool computes = mnemonic_computes[decoded.instruction.mnemonic].packed &&
			!makes_constant(operands, count);
	use.is_scalar = mnemonic_computes[decoded.instruction.mnemonic].scalar;
	for (const ZydisDecodedOperand *operand = operands; operand < operands + count; operand++) {
		if (operand->size < 128)
			continue;
		if (computes && operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			use.arithmetic_bits = MAX(use.arithmetic_bits, operand->size);
		/* Scalar code reads whole constants too, to change a sign. */
		use.is_packed |= computes || (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
					      operand->mem.base != ZYDIS_REGISTER_RIP);
	}
	return use;
}

static void format(const struct instruction *instruction, char text[INSTRUCTION_TEXT_SIZE])
{
	struct decoded decoded;

	if (decode_fully(instruction, &decoded))
		ZydisFormatterFormatInstruction(&formatter, &decoded.instruction, decoded.operands,
						decoded.instruction.operand_count_visible, text,
						INSTRUCTION_TEXT_SIZE, instruction->address, NULL);
}

static bool find_stub(const struct elf_file *file, uint64_t address, struct stub *stub)
{
	const struct section *section = plt_section_at(file, address);

	if (!section)
		return false;

	/* Only in a table of bare jumps is the first followed by two bytes of padding. */
	struct cursor code = section->bytes;
	uint64_t size =
		cursor_left(&code) >= 8 && code.at[6] == 0x66 && code.at[7] == 0x90 ? 8 : 16;
	uint64_t offset = (address - section->header.sh_addr) / size * size;
	cursor_bytes(&code, offset);
	code.end = code.at + MIN(size, cursor_left(&code));
	*stub = (struct stub){ .start = section->header.sh_addr + offset };
	stub->end = stub->start + cursor_left(&code);
	while (cursor_left(&code) && !stub->slot) {
		struct instruction next =
			isa_next(&isa_x86_64, &code, stub->end - cursor_left(&code));
		if (next.flow == FLOW_JUMP_INDIRECT)
			stub->slot = next.target;
	}
	return true;
}

const struct isa isa_x86_64 = {
	.decode = decode,
	.lift = lift,
	.vector_use = vector_use,
	.format = format,
	.find_stub = find_stub,
	.first_argument = ZYDIS_REGISTER_RDI,
	.relocations = { R_X86_64_RELATIVE, R_X86_64_64 },
};
