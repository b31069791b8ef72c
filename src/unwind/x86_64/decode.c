#include "unwind/x86_64/decode.h"

#include "unwind/bytes.h"

/*
 * What follows each opcode (Intel SDM, volume 2, appendix A):
 *   .  nothing      b  1 byte        w  2 bytes           e  3 bytes      a  8 bytes
 *   m  ModRM        z  2 or 4 bytes  v  2, 4 or 8 bytes   p  it is a prefix
 *   B  ModRM, b     Z  ModRM, z      x  it is invalid, or an escape
 */
static const char operands[2][16][17] = {
	{
		"mmmmbzxxmmmmbzxx", /* 00 */
		"mmmmbzxxmmmmbzxx", /* 10 */
		"mmmmbzpxmmmmbzpx", /* 20 */
		"mmmmbzpxmmmmbzpx", /* 30 */
		"pppppppppppppppp", /* 40 */
		"................", /* 50 */
		"xxxmppppzZbB....", /* 60 */
		"bbbbbbbbbbbbbbbb", /* 70 */
		"BZxBmmmmmmmmmmmm", /* 80 */
		"..........x.....", /* 90 */
		"aaaa....bz......", /* a0 */
		"bbbbbbbbvvvvvvvv", /* b0 */
		"BBw.xxBZe.w..bx.", /* c0 */
		"mmmmxxx.mmmmmmmm", /* d0 */
		"bbbbbbbbzzxb....", /* e0 */
		"p.pp..mm......mm", /* f0 */
	},
	{
		"mmmmx.....x.xm.B", /* 0f 00 */
		"mmmmmmmmmmmmmmmm", /* 0f 10 */
		"mmmmxxxxmmmmmmmm", /* 0f 20 */
		"......x.xxxxxxxx", /* 0f 30 */
		"mmmmmmmmmmmmmmmm", /* 0f 40 */
		"mmmmmmmmmmmmmmmm", /* 0f 50 */
		"mmmmmmmmmmmmmmmm", /* 0f 60 */
		"BBBBmmm.mmmmmmmm", /* 0f 70 */
		"zzzzzzzzzzzzzzzz", /* 0f 80 */
		"mmmmmmmmmmmmmmmm", /* 0f 90 */
		"...mBmxx...mBmmm", /* 0f a0 */
		"mmmmmmmmmmBmmmmm", /* 0f b0 */
		"mmBmBBBm........", /* 0f c0 */
		"mmmmmmmmmmmmmmmm", /* 0f d0 */
		"mmmmmmmmmmmmmmmm", /* 0f e0 */
		"mmmmmmmmmmmmmmmm", /* 0f f0 */
	},
};

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

struct prefixes {
	uint8_t rex;
	bool narrow;	  /* the operand has 16 bits */
	bool odd_address; /* through a segment, or with 32 bits */
};

static char operands_of(uint8_t map, uint8_t opcode)
{
	if (map < 2)
		return operands[map][opcode / 16][opcode % 16];
	return map == 3 || map == 8 ? 'B' : map == 10 ? 'Z' : 'm';
}

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct cursor *code, struct prefixes *prefixes)
{
	uint8_t byte;

	while (operands_of(0, byte = cursor_u8(code)) == 'p') {
		prefixes->rex = (byte & 0xf0) == 0x40 ? byte : 0;
		prefixes->narrow |= byte == 0x66;
		prefixes->odd_address |= byte == 0x64 || byte == 0x65 || byte == 0x67;
	}
	return byte;
}

/* Reads the rest of a vector prefix and returns its map, or 0 if `byte` begins none. */
static uint8_t read_vector_prefix(struct cursor *code, uint8_t byte)
{
	uint8_t next = cursor_left(code) ? *code->at : 0;

	if (byte == 0xc5)
		return cursor_bytes(code, 1) != NULL;
	if (byte == 0xc4 || (byte == 0x8f && (next & 0x1f) >= 8))
		return cursor_unsigned(code, 2) & 0x1f;
	return byte == 0x62 ? cursor_unsigned(code, 3) & 7 : 0;
}

static void read_opcode(struct cursor *code, uint8_t byte, struct x86_instruction *instruction)
{
	instruction->map = read_vector_prefix(code, byte);
	instruction->is_vector = instruction->map != 0;
	if (instruction->is_vector) {
		byte = cursor_u8(code);
	} else if (byte == 0x0f) {
		byte = cursor_u8(code);
		instruction->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		if (instruction->map > 1)
			byte = cursor_u8(code);
	}
	instruction->opcode = byte;
}

static int64_t read_signed(struct cursor *code, size_t size)
{
	return size ? sign_extend(cursor_unsigned(code, size), 8 * size) : 0;
}

static void read_modrm(struct cursor *code, const struct prefixes *prefixes,
		       struct x86_instruction *instruction)
{
	enum {
		SIB_FOLLOWS = 4,
		NO_INDEX = 4,
		NO_BASE = 5
	};
	uint8_t modrm = cursor_u8(code), mode = modrm >> 6, base = modrm & 7;
	bool is_simple = mode == X86_REGISTER_OPERAND || !prefixes->odd_address;
	size_t displacement_size = mode == 1 ? 1 : mode == 2 ? 4 : 0;

	if (mode != X86_REGISTER_OPERAND && base == SIB_FOLLOWS) {
		uint8_t sib = cursor_u8(code);
		is_simple &= (sib >> 3 & 7) == NO_INDEX && !(prefixes->rex & REX_X);
		base = sib & 7;
	}
	if (mode == 0 && base == NO_BASE) {
		is_simple = false;
		displacement_size = 4;
	}
	instruction->mode = mode;
	instruction->reg = (modrm >> 3 & 7) | (prefixes->rex & REX_R ? 8 : 0);
	instruction->base = is_simple ? base | (prefixes->rex & REX_B ? 8 : 0) : X86_NO_REGISTER;
	instruction->displacement = (int32_t)read_signed(code, displacement_size);
}

static size_t immediate_size(char kind, const struct prefixes *prefixes)
{
	size_t usual = prefixes->narrow && !(prefixes->rex & REX_W) ? 2 : 4;

	switch (kind) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return prefixes->rex & REX_W ? 8 : usual;
	case 'a':
		return 8;
	default:
		return 0;
	}
}

void x86_decode(struct cursor *code, struct x86_instruction *instruction)
{
	struct prefixes prefixes = { 0 };

	CLEAR(instruction);
	read_opcode(code, read_prefixes(code, &prefixes), instruction);
	instruction->is_wide = prefixes.rex & REX_W;
	instruction->base = (instruction->opcode & 7) | (prefixes.rex & REX_B ? 8 : 0);

	char kind = operands_of(instruction->map, instruction->opcode);
	if (kind == 'x')
		cursor_fail(code);
	if (kind == 'm' || kind == 'B' || kind == 'Z')
		read_modrm(code, &prefixes, instruction);
	/* In the group at f6 and f7, only TEST has an immediate. */
	if (instruction->map == 0 && (instruction->opcode | 1) == 0xf7 && instruction->reg % 8 < 2)
		kind = instruction->opcode == 0xf6 ? 'b' : 'z';
	instruction->immediate = read_signed(code, immediate_size(kind, &prefixes));
}
