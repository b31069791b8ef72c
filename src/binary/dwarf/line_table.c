#include "binary/dwarf/line_table.h"

#include <dwarf.h>
#include <string.h>

#include "base/map.h"

#define END_OF_SEQUENCE UINT32_MAX /* as a row's file */

enum {
	TYPICAL_ROW_SIZE = 12 /* bytes of a line program for each row that is kept */
};

struct header {
	struct cursor bytes;
	const struct line_sections *sections;
	size_t offset_size;
	VECTOR(struct line_file) directories;
};

static const char *read_string(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);

	return (const char *)cursor_bytes(cursor,
					  left ? strnlen((const char *)cursor->at, left) + 1 : 1);
}

static const char *string_at(struct cursor section, uint64_t offset)
{
	cursor_bytes(&section, offset);
	return read_string(&section);
}

/* Reads a field of a version 5 entry into `text` or `number`. */
static void read_field(struct header *header, uint64_t form, const char **text, uint64_t *number)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2, [DW_FORM_data4] = 4, [DW_FORM_data8] = 8
	};
	struct cursor *bytes = &header->bytes;

	if (form == DW_FORM_string)
		*text = read_string(bytes);
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		*text = string_at(form == DW_FORM_strp ? header->sections->strings
						       : header->sections->line_strings,
				  cursor_unsigned(bytes, header->offset_size));
	else if (form == DW_FORM_udata)
		*number = cursor_uleb(bytes);
	else if (form == DW_FORM_data16 || form == DW_FORM_block)
		cursor_bytes(bytes, form == DW_FORM_block ? cursor_uleb(bytes) : 16);
	else if (form < COUNT_OF(sizes) && sizes[form])
		*number = cursor_unsigned(bytes, sizes[form]);
	else
		cursor_fail(bytes);
}

static const char *directory_name(const struct header *header, uint64_t number)
{
	return number < header->directories.count ? header->directories.items[number].name : NULL;
}

static struct line_file read_entry(struct header *header, struct cursor format)
{
	struct line_file entry = { 0 };

	while (cursor_left(&format)) {
		uint64_t content = cursor_uleb(&format), number = 0;
		const char *text = NULL;
		read_field(header, cursor_uleb(&format), &text, &number);
		if (content == DW_LNCT_path)
			entry.name = text;
		else if (content == DW_LNCT_directory_index)
			entry.directory = directory_name(header, number);
	}
	return entry;
}

/* Returns the number of entries that follow. */
static uint64_t read_format(struct cursor *bytes, struct cursor *format)
{
	unsigned fields = cursor_u8(bytes);

	*format = *bytes;
	for (unsigned i = 0; i < 2 * fields; i++)
		cursor_uleb(bytes);
	format->end = bytes->at;

	uint64_t count = cursor_uleb(bytes);
	return fields ? count : 0;
}

static void read_files(struct line_table *table, struct header *header)
{
	struct cursor format, *bytes = &header->bytes;

	for (uint64_t count = read_format(bytes, &format); count && !bytes->failed; count--)
		vector_push(&header->directories, read_entry(header, format));
	for (uint64_t count = read_format(bytes, &format); count && !bytes->failed; count--)
		vector_push(&table->files, read_entry(header, format));
}

/* Before version 5 both lists are numbered from 1, and end in an empty name. */
static void read_old_files(struct line_table *table, struct header *header)
{
	struct cursor *bytes = &header->bytes;

	vector_extend(&header->directories, 1);
	vector_extend(&table->files, 1);
	for (const char *name; (name = read_string(bytes)) && *name;)
		vector_push(&header->directories, (struct line_file){ .name = name });
	for (const char *name; (name = read_string(bytes)) && *name;) {
		vector_push(&table->files,
			    (struct line_file){ directory_name(header, cursor_uleb(bytes)), name });
		cursor_uleb(bytes); /* its date */
		cursor_uleb(bytes); /* its size */
	}
}

void line_table_open(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset)
{
	struct header header = { sections->lines, sections, 4 };
	struct cursor *bytes = &header.bytes;
	struct line_program program = { 0 };

	*table = (struct line_table){ 0 };
	cursor_bytes(bytes, offset);
	uint64_t length = cursor_unsigned(bytes, 4);
	if (length == UINT32_MAX)
		length = cursor_unsigned(bytes, header.offset_size = 8);
	if (bytes->failed || length > cursor_left(bytes))
		return;
	bytes->end = bytes->at + length;

	uint64_t version = cursor_unsigned(bytes, 2);
	cursor_bytes(bytes, version >= 5 ? 2 : 0); /* sizes of addresses and segments */
	uint64_t header_length = cursor_unsigned(bytes, header.offset_size);
	program.code = *bytes;
	cursor_bytes(&program.code, header_length);
	program.instruction_size = cursor_u8(bytes);
	cursor_bytes(bytes, version >= 4 ? 2 : 1); /* operations per instruction, is_stmt */
	program.line_base = (int8_t)cursor_u8(bytes);
	program.line_range = cursor_u8(bytes);
	program.opcode_base = cursor_u8(bytes);
	program.operand_counts = cursor_bytes(bytes, (uint8_t)(program.opcode_base - 1));
	if (bytes->failed || version < 2 || version > 5 || !program.line_range ||
	    !program.opcode_base)
		return;
	table->program = program;
	if (version == 5)
		read_files(table, &header);
	else
		read_old_files(table, &header);
	vector_release(&header.directories);
}

struct machine {
	struct line_table *table;
	uint64_t lowest_code;
	struct line_row state;
	size_t first_row; /* of this sequence */
	bool out_of_order;
};

/* Of several rows for one address, the last describes the instruction. */
static ALWAYS_INLINE void add_row(struct machine *machine)
{
	struct line_table *table = machine->table;
	struct line_row row = machine->state;

	row.first_file = row.file;
	row.first_line = row.line;
	if (table->rows.count > machine->first_row) {
		const struct line_row *last = &table->rows.items[table->rows.count - 1];
		if (last->line == machine->state.line && last->file == machine->state.file)
			return;
		machine->out_of_order |= last->address > machine->state.address;
		if (last->address == row.address) {
			row.first_file = last->first_file;
			row.first_line = last->first_line;
			table->rows.count--;
		}
	}
	vector_push(&table->rows, row);
}

static void end_sequence(struct machine *machine)
{
	struct line_table *table = machine->table;

	machine->state.file = END_OF_SEQUENCE;
	add_row(machine);

	size_t count = table->rows.count - machine->first_row;
	uint64_t start = table->rows.items[machine->first_row].address;
	if (count > 1 && start >= machine->lowest_code && !machine->out_of_order)
		address_index_add(&table->sequences, start, map_pair(machine->first_row, count));
	else
		table->rows.count = machine->first_row;
	*machine = (struct machine){ table, machine->lowest_code, { 0, 1, 1 }, table->rows.count };
}

static void run_extended(struct machine *machine, struct cursor *code)
{
	uint64_t length = cursor_uleb(code);
	const uint8_t *bytes = cursor_bytes(code, length);

	if (!bytes || !length)
		return;

	struct cursor operand = cursor_over(bytes + 1, MIN(length - 1, 8));
	if (*bytes == DW_LNE_end_sequence)
		end_sequence(machine);
	else if (*bytes == DW_LNE_set_address)
		machine->state.address = cursor_unsigned(&operand, cursor_left(&operand));
}

static ALWAYS_INLINE void run_standard(struct machine *machine, struct line_program *program,
				       uint8_t opcode)
{
	struct line_row *state = &machine->state;
	struct cursor *code = &program->code;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		state->address += cursor_uleb(code) * program->instruction_size;
		break;
	case DW_LNS_advance_line:
		state->line += (uint32_t)cursor_sleb(code);
		break;
	case DW_LNS_set_file:
		state->file = cursor_uleb(code) & INT32_MAX;
		break;
	case DW_LNS_const_add_pc:
		state->address += (255u - program->opcode_base) / program->line_range *
				  program->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		state->address += cursor_unsigned(code, 2);
		break;
	case DW_LNS_set_column:
		cursor_uleb(code);
		break;
	case DW_LNS_negate_stmt:
		break;
	default:
		for (unsigned i = program->operand_counts[opcode - 1]; i; i--)
			cursor_uleb(code);
	}
}

void line_table_read_rows(struct line_table *table, uint64_t lowest_code)
{
	struct machine machine = { table, lowest_code, { 0, 1, 1 } };
	struct line_program program = table->program;

	if (!cursor_left(&program.code))
		return;
	table->program = (struct line_program){ 0 };
	vector_reserve(&table->rows, cursor_left(&program.code) / TYPICAL_ROW_SIZE);
	while (cursor_left(&program.code)) {
		uint8_t opcode = cursor_u8(&program.code), special = opcode - program.opcode_base;
		if (opcode >= program.opcode_base) {
			machine.state.address +=
				special / program.line_range * program.instruction_size;
			machine.state.line += program.line_base + special % program.line_range;
			add_row(&machine);
		} else if (opcode) {
			run_standard(&machine, &program, opcode);
		} else {
			run_extended(&machine, &program.code);
		}
	}
	address_index_sort(&table->sequences);
}

void line_table_release(struct line_table *table)
{
	vector_release(&table->files);
	vector_release(&table->rows);
	address_index_release(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       const struct line_row *hint)
{
	for (int step = 0; hint && step < 4 && hint->file != END_OF_SEQUENCE; step++, hint++)
		if (hint->address <= address && address < hint[1].address)
			return hint;

	const struct address_entry *sequence = address_index_floor(&table->sequences, address);
	if (!sequence)
		return NULL;

	const struct line_row *rows = table->rows.items + (sequence->value >> 32);
	const struct line_row *row =
		rows + count_up_to(rows, (uint32_t)sequence->value, sizeof *rows, address) - 1;
	return row->file == END_OF_SEQUENCE ? NULL : row;
}
