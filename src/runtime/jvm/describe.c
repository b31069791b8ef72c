#include "runtime/jvm/describe.h"

#include <string.h>

#include "runtime/core/scope.h"
#include "runtime/jvm/signal/layout.h"

/* The rows of HotSpot's two tables. Their distance is exported too. */
struct exported_member {
	const char *type, *name, *member_type;
	int32_t is_static;
	uint64_t offset;
	void *address;
};

struct exported_type {
	const char *name, *superclass;
	int32_t is_oop, is_integer, is_unsigned;
	uint64_t size;
};

struct tables {
	const struct exported_member *members;
	const struct exported_type *types;
};

enum presence {
	ALWAYS,
	IN_SOME_RELEASES
};

/* A member's types and names are lists, since both change between releases. */
static const struct {
	struct member *ours;
	const char *types, *names;
	enum presence presence;
} members[] = {
	{ &hotspot.heap, "CodeCache", "_heap", IN_SOME_RELEASES },
	{ &hotspot.heaps, "CodeCache", "_heaps", IN_SOME_RELEASES },
	{ &hotspot.array_length, "GrowableArrayBase GenericGrowableArray", "_len" },
	{ &hotspot.array_items, "GrowableArray<int>", "_data" },
	{ &hotspot.heap_memory, "CodeHeap", "_memory" },
	{ &hotspot.heap_segment_map, "CodeHeap", "_segmap" },
	{ &hotspot.heap_segment_bits, "CodeHeap", "_log2_segment_size" },
	{ &hotspot.block_used, "HeapBlock::Header", "_used" },
	{ &hotspot.space_start, "VirtualSpace", "_low" },
	{ &hotspot.space_committed_end, "VirtualSpace", "_high" },
	{ &hotspot.interpreter, "AbstractInterpreter", "_code" },
	{ &hotspot.queue_start, "StubQueue", "_stub_buffer" },
	{ &hotspot.queue_size, "StubQueue", "_buffer_limit" },
	{ &hotspot.call_stub_return, "StubRoutines", "_call_stub_return_address" },

	{ &hotspot.blob_header_size, "CodeBlob", "_header_size" },
	{ &hotspot.frame_words, "CodeBlob", "_frame_size" },
	{ &hotspot.frame_complete, "CodeBlob", "_frame_complete_offset" },
	{ &hotspot.code_start, "CodeBlob", "_code_begin", IN_SOME_RELEASES },
	{ &hotspot.code_offset, "CodeBlob", "_code_offset", IN_SOME_RELEASES },
	{ &hotspot.method, "nmethod CompiledMethod", "_method" },
	{ &hotspot.compile_id, "nmethod", "_compile_id" },
	{ &hotspot.stub_offset, "nmethod", "_stub_offset" },
	{ &hotspot.original_pc_offset, "nmethod", "_orig_pc_offset" },
	{ &hotspot.scopes_start, "CompiledMethod", "_scopes_data_begin", IN_SOME_RELEASES },
	{ &hotspot.scopes_offset, "nmethod", "_scopes_data_offset", IN_SOME_RELEASES },
	{ &hotspot.pcs_offset, "nmethod", "_scopes_pcs_offset" },
	{ &hotspot.pcs_end_offset, "nmethod", "_dependencies_offset", IN_SOME_RELEASES },
	{ &hotspot.metadata_offset, "nmethod", "_metadata_offset", IN_SOME_RELEASES },
	{ &hotspot.immutable_data, "nmethod", "_immutable_data", IN_SOME_RELEASES },
	{ &hotspot.mutable_data, "CodeBlob", "_mutable_data", IN_SOME_RELEASES },
	{ &hotspot.relocation_size, "CodeBlob", "_relocation_size", IN_SOME_RELEASES },
	{ &hotspot.data_offset, "CodeBlob", "_data_offset" },
	{ &hotspot.pc_offset, "PcDesc", "_pc_offset" },
	{ &hotspot.pc_scope, "PcDesc", "_scope_decode_offset" },

	{ &hotspot.const_method, "Method", "_constMethod" },
	{ &hotspot.constants, "ConstMethod", "_constants" },
	{ &hotspot.method_flags, "ConstMethod", "_flags _flags._flags" },
	{ &hotspot.code_size, "ConstMethod", "_code_size" },
	{ &hotspot.name_index, "ConstMethod", "_name_index" },
	{ &hotspot.signature_index, "ConstMethod", "_signature_index" },
	{ &hotspot.pool_class, "ConstantPool", "_pool_holder" },
	{ &hotspot.pool_file_index, "ConstantPool", "_source_file_name_index", IN_SOME_RELEASES },
	{ &hotspot.class_name, "Klass", "_name" },
	{ &hotspot.class_file_index, "InstanceKlass", "_source_file_name_index", IN_SOME_RELEASES },
	{ &hotspot.symbol_length, "Symbol", "_length" },
	{ &hotspot.symbol_body, "Symbol", "_body" },

	{ &hotspot.flags, "JVMFlag Flag", "flags" },
	{ &hotspot.flag_count, "JVMFlag Flag", "numFlags" },
	{ &hotspot.flag_name, "JVMFlag Flag", "_name" },
	{ &hotspot.flag_value, "JVMFlag Flag", "_addr" },
	{ &hotspot.version, "Abstract_VM_Version", "_vm_major_version" },
};

static const struct {
	size_t *ours;
	const char *types;
} sizes[] = {
	{ &hotspot.block_size, "HeapBlock" },	{ &hotspot.nmethod_size, "nmethod" },
	{ &hotspot.pc_entry_size, "PcDesc" },	{ &hotspot.const_method_size, "ConstMethod" },
	{ &hotspot.pool_size, "ConstantPool" }, { &hotspot.flag_size, "JVMFlag Flag" },
};

static bool is_listed(const char *list, const char *word)
{
	for (size_t length; *list == *word || (list = strchr(list, ' ')); list += length) {
		list += *list == ' ';
		length = strcspn(list, " ");
		if (strncmp(list, word, length) == 0 && !word[length])
			return true;
	}
	return false;
}

static size_t size_of(const struct tables *tables, const char *types)
{
	for (const struct exported_type *type = tables->types; type->name; type++)
		if (is_listed(types, type->name))
			return type->size;
	return 0;
}

/* Pointers have no row of their own, and of a structure only the place matters. */
static uint32_t width_of(const struct tables *tables, const char *type)
{
	if (!type || strchr(type, '*'))
		return sizeof(void *);
	for (const struct exported_type *row = tables->types; row->name; row++)
		if (strcmp(row->name, type) == 0)
			return MIN(row->size, sizeof(void *));
	return sizeof(void *);
}

static struct member find_member(const struct tables *tables, const char *types, const char *names)
{
	for (const struct exported_member *row = tables->members; row->type; row++)
		if (is_listed(types, row->type) && is_listed(names, row->name))
			return (struct member){ row->is_static ? (uintptr_t)row->address
							       : row->offset,
						width_of(tables, row->member_type) };
	return (struct member){ 0 };
}

static const void *find_table(void *library, const char *name, const char *stride, size_t row_size)
{
	const void *const *table = scope_find(library, name);
	const uint64_t *distance = scope_find(library, stride);

	return table && distance && *distance == row_size ? *table : NULL;
}

bool hotspot_describe(void *library)
{
	struct tables tables = {
		find_table(library, "gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride",
			   sizeof *tables.members),
		find_table(library, "gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride",
			   sizeof *tables.types),
	};

	if (!tables.members || !tables.types)
		return false;
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		*members[i].ours = find_member(&tables, members[i].types, members[i].names);
		if (!members[i].ours->size && members[i].presence == ALWAYS)
			return false;
	}
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (!(*sizes[i].ours = size_of(&tables, sizes[i].types)))
			return false;

	/* JDK 8 is the last with one code heap, and gives its version as 25. */
	bool is_jdk_8 = hotspot.heap.size;
	hotspot.bcp_slot = is_jdk_8 ? -7 : -8;
	hotspot.numbers_avoid_zero = !is_jdk_8 && member_value(0, hotspot.version) >= 20;
	return is_jdk_8 || hotspot.heaps.size;
}

bool *hotspot_switch(const char *flag)
{
	static bool absent;
	uintptr_t row = member_value(0, hotspot.flags);

	for (size_t left = member_value(0, hotspot.flag_count); left--; row += hotspot.flag_size) {
		const char *name = (const char *)member_value(row, hotspot.flag_name);
		if (name && strcmp(name, flag) == 0)
			return (bool *)member_value(row, hotspot.flag_value);
	}
	absent = false;
	return &absent;
}
