#include "binary/isa/slice.h"

enum {
	STEP_LIMIT = 2000, /* instructions looked at for one question */
	DEPTH_LIMIT = 8,
	BOUNDS_CHECK_DISTANCE = 16,
	LARGEST_TABLE = 1 << 16,
};

struct value {
	enum {
		CONSTANT, /* table.base */
		VARIABLE, /* table.base plus something unknown */
		ENTRY,	  /* as struct jump_table describes */
	} kind;
	struct jump_table table;
};

struct walk {
	const struct slice *slice;
	unsigned steps;
};

static const struct value unknown = { VARIABLE };

static struct value constant(uint64_t number)
{
	return (struct value){ CONSTANT, .table.base = number };
}

static uint32_t before(const struct slice *slice, uint32_t at)
{
	return slice->previous ? slice->previous[at] : at - 1;
}

static struct value add(struct value a, struct value b)
{
	/* An entry plus something unknown is only a number, such as an index. */
	if (a.kind != CONSTANT && b.kind != CONSTANT && (a.kind == ENTRY || b.kind == ENTRY))
		return unknown;

	struct value sum = a.kind == CONSTANT ? b : a;
	sum.table.base = a.table.base + b.table.base;
	return sum;
}

static struct value scale(struct value value, const struct operation *operation)
{
	if (value.kind == ENTRY && operation->kind == OPERATION_SUM && !value.table.base) {
		value.table.shift += operation->shift;
		value.table.is_signed |= operation->is_signed;
		return value;
	}
	/* On one path an index can look constant, as in a loop's first round. */
	return operation->shift ? unknown : value;
}

static struct value load(const struct slice *slice, struct value address,
			 const struct operation *operation)
{
	if (address.kind == ENTRY || !operation->size || operation->size > 8 ||
	    !elf_file_section_at(slice->file, address.table.base))
		return unknown;

	/* Four-byte entries are distances, however the code goes about extending them. */
	struct jump_table table = { .address = address.table.base,
				    .entry_size = operation->size,
				    .is_signed = operation->is_signed || operation->size == 4 };
	if (address.kind == VARIABLE)
		return (struct value){ ENTRY, table };
	return operation->size == 8 ? constant(jump_table_target(&table, slice->file, 0)) : unknown;
}

static struct value value_before(struct walk *walk, uint32_t at, uint16_t reg, unsigned depth);

static struct value evaluate(struct walk *walk, uint32_t at, const struct operation *operation,
			     unsigned depth)
{
	if ((operation->kind != OPERATION_SUM && operation->kind != OPERATION_LOAD) ||
	    depth > DEPTH_LIMIT)
		return unknown;

	struct value sum = add(value_before(walk, at, operation->base, depth + 1),
			       constant(operation->offset));
	if (operation->index)
		sum = add(sum,
			  scale(value_before(walk, at, operation->index, depth + 1), operation));
	if (operation->kind == OPERATION_LOAD)
		return load(walk->slice, sum, operation);
	/* A small number is an index, even where this path gives it one value. */
	if (sum.kind != ENTRY && operation->offset == sum.table.base && !operation->base &&
	    !elf_file_section_at(walk->slice->file, sum.table.base) && sum.table.base % 4096)
		return unknown;
	return sum;
}

static struct value value_before(struct walk *walk, uint32_t at, uint16_t reg, unsigned depth)
{
	const struct slice *slice = walk->slice;

	if (reg == NO_REGISTER)
		return constant(0);
	if (reg == slice->isa->toc_register)
		return constant(toc_of(slice->file));
	while ((at = before(slice, at)) != NO_INSTRUCTION && walk->steps++ < STEP_LIMIT) {
		struct operation operation = slice->isa->lift(&slice->code[at]);
		if (operation.result == reg)
			return evaluate(walk, at, &operation, depth);
	}
	return unknown;
}

uint64_t slice_constant(const struct slice *slice, uint32_t at, uint16_t reg)
{
	struct value value = value_before(&(struct walk){ slice }, at, reg, 0);

	return value.kind == CONSTANT ? value.table.base : 0;
}

/* From the comparison that the last branch before the jump depends on. */
static uint32_t entry_count(const struct slice *slice, uint32_t at)
{
	bool after_branch = false;

	for (int i = 0; i < BOUNDS_CHECK_DISTANCE && (at = before(slice, at)) != NO_INSTRUCTION;
	     i++) {
		const struct instruction *instruction = &slice->code[at];
		if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_RETURN_OR_NEXT) {
			if (after_branch)
				break;
			after_branch = true;
		} else if (after_branch) {
			struct operation operation = slice->isa->lift(instruction);
			if (operation.kind == OPERATION_COMPARE)
				return operation.offset > 1 && operation.offset < LARGEST_TABLE
					       ? operation.offset + 1
					       : 0;
		}
	}
	return 0;
}

bool slice_jump_table(const struct slice *slice, uint32_t at, struct jump_table *table)
{
	struct operation jump = slice->isa->lift(&slice->code[at]);

	/* The usual tail call through a pointer in an object is not worth a walk. */
	if (jump.kind == OPERATION_LOAD && !jump.index)
		return false;

	struct value target = evaluate(&(struct walk){ slice }, at, &jump, 0);
	if (target.kind != ENTRY || target.table.shift > 3)
		return false;
	*table = target.table;
	table->count = entry_count(slice, at);
	return true;
}

uint64_t jump_table_target(const struct jump_table *table, const struct elf_file *file,
			   uint32_t index)
{
	struct cursor bytes =
		elf_file_read(file, table->address + (uint64_t)index * table->entry_size);
	uint64_t entry = table->is_signed ? (uint64_t)read_signed(&bytes, table->entry_size)
					  : cursor_unsigned(&bytes, table->entry_size);

	return bytes.failed ? 0 : table->base + (entry << table->shift);
}
