/* The interpreter of call frame instructions (DWARF 5, section 6.4.2). */
#include "unwind/arch.h"
#include "unwind/bytes.h"
#include "unwind/cfi.h"

enum {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
	/* These hold an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

struct interpreter {
	const struct unwind_table *table;
	const struct fde *fde;
	struct cursor code;
	struct row *row;
	struct row_scratch *scratch;
	size_t remembered;
	uintptr_t location;
};

static uint8_t read_register(struct interpreter *in)
{
	return arch_register(cursor_uleb(&in->code));
}

static int64_t read_factored(struct interpreter *in, bool is_signed)
{
	uint64_t number = is_signed ? (uint64_t)cursor_sleb(&in->code) : cursor_uleb(&in->code);
	return number * in->fde->data_factor;
}

/* Steps over an expression and returns its place in the section. */
static int64_t read_expression(struct interpreter *in)
{
	const uint8_t *start = in->code.at;

	cursor_bytes(&in->code, cursor_uleb(&in->code));
	return start - in->row->base;
}

/* Rules for registers that cannot decide a walk, such as vector registers, are dropped. */
static void set_rule(struct row *row, uint8_t number, enum rule_kind kind, int64_t operand)
{
	if (number == ROW_NO_REGISTER)
		return;
	row->kind[number] = operand == (int32_t)operand ? kind : RULE_UNDEFINED;
	row->operand[number] = (int32_t)operand;
}

static void restore_rule(struct interpreter *in, uint8_t number)
{
	const struct row *initial = &in->scratch->initial;

	if (number != ROW_NO_REGISTER)
		set_rule(in->row, number, initial->kind[number], initial->operand[number]);
}

static void run_register_instruction(struct interpreter *in, uint8_t opcode)
{
	uint8_t number = read_register(in);

	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		set_rule(in->row, number, RULE_AT_OFFSET,
			 read_factored(in, opcode == CFA_OFFSET_EXTENDED_SF));
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		set_rule(in->row, number, RULE_AT_OFFSET, -(uint64_t)read_factored(in, false));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		set_rule(in->row, number, RULE_IS_OFFSET,
			 read_factored(in, opcode == CFA_VAL_OFFSET_SF));
		break;
	case CFA_RESTORE_EXTENDED:
		restore_rule(in, number);
		break;
	case CFA_UNDEFINED:
		set_rule(in->row, number, RULE_UNDEFINED, 0);
		break;
	case CFA_SAME_VALUE:
		set_rule(in->row, number, RULE_SAME, 0);
		break;
	case CFA_REGISTER:
		set_rule(in->row, number, RULE_IN_REGISTER, read_register(in));
		break;
	case CFA_EXPRESSION:
		set_rule(in->row, number, RULE_AT_EXPRESSION, read_expression(in));
		break;
	case CFA_VAL_EXPRESSION:
		set_rule(in->row, number, RULE_IS_EXPRESSION, read_expression(in));
		break;
	default:
		cursor_fail(&in->code);
	}
}

/* GCC ends an expression by giving only a register or an offset, meaning the other as it was. */
static void define_cfa(struct interpreter *in, uint8_t opcode)
{
	struct row *row = in->row;

	row->cfa_expression = 0;
	if (opcode != CFA_DEF_CFA_OFFSET && opcode != CFA_DEF_CFA_OFFSET_SF)
		row->cfa_register = read_register(in);
	if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
		row->cfa_offset = cursor_uleb(&in->code);
	else if (opcode != CFA_DEF_CFA_REGISTER)
		row->cfa_offset = read_factored(in, true);
}

static void remember_state(struct interpreter *in)
{
	if (in->remembered < COUNT_OF(in->scratch->remembered))
		words_copy(&in->scratch->remembered[in->remembered++], in->row, sizeof *in->row);
	else
		cursor_fail(&in->code);
}

static void restore_state(struct interpreter *in)
{
	if (in->remembered)
		COPY(in->row, &in->scratch->remembered[--in->remembered]);
	else
		cursor_fail(&in->code);
}

/* Runs an instruction that changes the row. */
static void run_instruction(struct interpreter *in, uint8_t opcode)
{
	struct row *row = in->row;

	switch (opcode > CFA_OPERAND ? opcode & ~CFA_OPERAND : opcode) {
	case CFA_OFFSET:
		set_rule(row, arch_register(opcode & CFA_OPERAND), RULE_AT_OFFSET,
			 read_factored(in, false));
		break;
	case CFA_RESTORE:
		restore_rule(in, arch_register(opcode & CFA_OPERAND));
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
		define_cfa(in, opcode);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		row->cfa_expression = read_expression(in);
		break;
	case CFA_REMEMBER_STATE:
		remember_state(in);
		break;
	case CFA_RESTORE_STATE:
		restore_state(in);
		break;
	case CFA_GNU_ARGS_SIZE:
		cursor_uleb(&in->code);
		break;
	case CFA_NOP:
	/* Every return address is stripped of its signature, which does an unsigned one no harm. */
	case CFA_AARCH64_NEGATE_RA_STATE:
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
		break;
	default:
		run_register_instruction(in, opcode);
	}
}

/* If the instruction starts a new row, gives its address. */
static bool read_advance(struct interpreter *in, uint8_t opcode, uintptr_t *next)
{
	uint64_t units;

	if ((opcode & ~CFA_OPERAND) == CFA_ADVANCE_LOC) {
		units = opcode & CFA_OPERAND;
	} else if (opcode >= CFA_ADVANCE_LOC1 && opcode <= CFA_ADVANCE_LOC4) {
		units = cursor_unsigned(&in->code, 1 << (opcode - CFA_ADVANCE_LOC1));
	} else if (opcode == CFA_SET_LOC) {
		*next = cfi_read_address(&in->code, in->fde->encoding, in->table);
		return true;
	} else {
		return false;
	}
	*next = in->location + units * in->fde->code_factor;
	return true;
}

/* Runs a program until its row for `pc` is complete, and narrows `range` to that row. */
static bool run_program(struct interpreter *in, const struct cursor *program, uintptr_t pc,
			struct unwind_range *range)
{
	in->code = cursor_over(program->at, cursor_left(program));
	while (cursor_left(&in->code)) {
		uint8_t opcode = cursor_u8(&in->code);
		uintptr_t next;

		if (!read_advance(in, opcode, &next)) {
			run_instruction(in, opcode);
		} else if (next > pc) {
			range->end = MIN(range->end, next);
			break;
		} else {
			in->location = next;
			range->start = MAX(range->start, next);
		}
	}
	return !in->code.failed;
}

bool cfi_find_row(const struct unwind_table *table, const struct fde *fde, uintptr_t pc,
		  struct row_scratch *scratch, struct row *row, struct unwind_range *range)
{
	struct interpreter in;

	in.table = table;
	in.fde = fde;
	in.row = row;
	in.scratch = scratch;
	in.remembered = 0;
	in.location = fde->start;
	*range = (struct unwind_range){ fde->start, fde->end };

	CLEAR(row);
	CLEAR(&scratch->initial);
	row->base = table->start;
	row->cfa_register = ROW_NO_REGISTER;
	row->return_register = arch_register(fde->return_column);
	if (row->return_register == ROW_NO_REGISTER ||
	    !run_program(&in, &fde->common_program, pc, range))
		return false;
	COPY(&scratch->initial, row);
	if (!run_program(&in, &fde->program, pc, range))
		return false;

	arch_mend_row(row);
	if (row->kind[row->return_register] == RULE_UNDEFINED)
		row->row_kind = ROW_ROOT;
	else
		row->row_kind = fde->is_signal_frame ? ROW_SIGNAL : ROW_CALL;
	return true;
}
