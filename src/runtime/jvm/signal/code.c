#include "runtime/jvm/signal/code.h"

#include "base/hash.h"
#include "runtime/jvm/signal/methods.h"
#include "runtime/signal/answers.h"

enum {
	FREE_SEGMENT = 0xff,
	FRAME_WORD_LIMIT = 1 << 20
};

/* The map tells for each segment how far back to look for the start of its block. 0 if in none. */
static uintptr_t blob_at(const struct code_heap *heap, uintptr_t pc)
{
	size_t index = (pc - heap->code.start) >> heap->segment_bits;

	if (index >= heap->segment_count)
		return 0;
	for (size_t back; (back = heap->segment_map[index]); index -= back)
		if (back == FREE_SEGMENT || back > index)
			return 0;

	uintptr_t block = heap->code.start + (index << heap->segment_bits);
	bool fits = block + hotspot.block_size + hotspot.nmethod_size <= heap->code.end;
	return fits && member_value(block, hotspot.block_used) ? block + hotspot.block_size : 0;
}

struct code code_at(const struct reader *reader, uintptr_t pc)
{
	if (unwind_range_holds(&reader->interpreter, pc))
		return (struct code){ CODE_INTERPRETER };
	if (pc == reader->call_stub_return)
		return (struct code){ CODE_ENTRY };

	const struct code_heap *heap = reader_heap_at(reader, pc);
	struct code code = { CODE_STUB, heap ? blob_at(heap, pc) : 0 };
	if (!code.blob)
		return (struct code){ CODE_NATIVE };

	size_t words = member_value(code.blob, hotspot.frame_words);
	code.frame_size = words < FRAME_WORD_LIMIT ? words * sizeof pc : 0;
	code.start = member_value(code.blob, hotspot.code_start)
			     ?: code.blob + member_value(code.blob, hotspot.code_offset);
	if (pc < code.start)
		return (struct code){ CODE_NATIVE };
	if (member_value(code.blob, hotspot.blob_header_size) == hotspot.nmethod_size) {
		code.kind = CODE_COMPILED;
		code.end = code.blob + member_value(code.blob, hotspot.stub_offset);
	}
	return code;
}

/* The parts of an nmethod that lead from a pc to its methods. */
struct debug_tables {
	uintptr_t pcs, pcs_end, scopes, metadata;
};

/* JDK 23 moved the first three out of the blob, and JDK 25 the last. */
static struct debug_tables tables_of(uintptr_t blob)
{
	uintptr_t apart = member_value(blob, hotspot.immutable_data);
	uintptr_t base = hotspot.immutable_data.size ? apart : blob;
	struct debug_tables tables = {
		.pcs = base + member_value(blob, hotspot.pcs_offset),
		.pcs_end = base + member_value(blob, hotspot.pcs_end_offset),
		.scopes = member_value(blob, hotspot.scopes_start)
				  ?: base + member_value(blob, hotspot.scopes_offset),
		.metadata = blob + member_value(blob, hotspot.metadata_offset),
	};

	if (hotspot.immutable_data.size) {
		tables.pcs_end = tables.scopes;
		tables.metadata += member_value(blob, hotspot.data_offset);
	}
	if (hotspot.mutable_data.size)
		tables.metadata = member_value(blob, hotspot.mutable_data) +
				  member_value(blob, hotspot.relocation_size);
	return tables;
}

/*
 * An entry describes the instructions that end at its offset. An interrupted pc too follows the one
 * that took the time. Code past the last entry gets no scope, which is 0.
 */
static uint32_t scope_at(struct reader *reader, const struct debug_tables *tables, int32_t offset)
{
	size_t count = tables->pcs_end > tables->pcs
			       ? (tables->pcs_end - tables->pcs) / hotspot.pc_entry_size
			       : 0;
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		uintptr_t entry = tables->pcs + middle * hotspot.pc_entry_size;
		if ((int32_t)read_member(reader, entry, hotspot.pc_offset) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count ? read_member(reader, tables->pcs + low * hotspot.pc_entry_size,
					 hotspot.pc_scope)
			   : 0;
}

/* A scope is its caller's, a method's number from 1, and the bytecode's index plus 1. */
static size_t decode_scopes(struct reader *reader, const struct code *code, uintptr_t pc,
			    uintptr_t *frames)
{
	struct debug_tables tables = tables_of(code->blob);
	size_t count = 0;

	for (uint32_t scope = scope_at(reader, &tables, (int32_t)(pc - code->start));
	     scope && count < INLINING_LIMIT; count++) {
		uintptr_t at = tables.scopes + scope;
		scope = read_compressed(reader, &at);
		uintptr_t number = read_compressed(reader, &at);
		uint32_t index = read_compressed(reader, &at);
		uintptr_t method =
			read_word(reader, tables.metadata + (number - 1) * sizeof method);

		frames[count] =
			method_frame(reader, method, index - 1 <= UINT16_MAX ? index - 1 : 0);
		if (!frames[count])
			return 0;
	}
	return count;
}

size_t compiled_frames(struct reader *reader, const struct code *code, uintptr_t pc,
		       uintptr_t *frames)
{
	reader_depend_on(reader, (code->blob + hotspot.compile_id.offset) & -sizeof pc);

	uint64_t key = hash_mix(hash_mix(process.number, pc),
				member_value(code->blob, hotspot.compile_id));
	size_t count = answer_find(key, frames, INLINING_LIMIT);
	if (count)
		return count;
	count = decode_scopes(reader, code, pc, frames);
	if (!count) {
		frames[0] = method_frame(reader, member_value(code->blob, hotspot.method), 0);
		count = frames[0] != 0;
	}
	answer_keep(key, frames, count);
	return count;
}
