/*
 * Where HotSpot keeps what a walk needs. It describes its own structures to debuggers, so only the
 * meaning of their members is fixed here, not their places.
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

/* A member that this release lacks has size 0, and reads as 0. A static one's offset is its
 * address. */
struct member {
	uintptr_t offset;
	uint32_t size;
};

struct hotspot {
	/* The code cache: up to JDK 8 one heap, since then an array of them. */
	struct member heap, heaps, array_length, array_items;
	struct member heap_memory, heap_segment_map, heap_segment_bits, block_used;
	struct member space_start, space_committed_end;
	struct member interpreter, queue_start, queue_size, call_stub_return;

	/* A blob is any piece of generated code, and an nmethod one that a compiler made. */
	struct member blob_header_size, frame_words, frame_complete, code_start, code_offset;
	struct member method, compile_id, stub_offset, original_pc_offset;
	struct member scopes_start, scopes_offset, pcs_offset, pcs_end_offset, metadata_offset;
	struct member immutable_data, mutable_data, relocation_size, data_offset;
	struct member pc_offset, pc_scope;

	struct member const_method, constants, method_flags, code_size, name_index, signature_index;
	struct member pool_class, pool_file_index, class_name, class_file_index;
	struct member symbol_length, symbol_body;

	struct member flags, flag_count, flag_name, flag_value, version;

	size_t block_size, nmethod_size, pc_entry_size, const_method_size, pool_size, flag_size;

	/* Facts that it does not describe. */
	int bcp_slot;		 /* of an interpreted frame, in words from its frame pointer */
	bool numbers_avoid_zero; /* in compressed streams */

	/* Then a thread that runs Java code holds all classes in place, also those it has left. */
	atomic_bool unloads_in_pauses;

	/* Changes when the memory of an unloaded class may hold another. */
	_Atomic uintptr_t class_generation;
};

#pragma GCC visibility push(hidden)
extern struct hotspot hotspot;
#pragma GCC visibility pop

static ALWAYS_INLINE uintptr_t number_at(const void *bytes, size_t size)
{
	typedef uint16_t __attribute__((may_alias, aligned(1))) two_bytes;
	typedef uint32_t __attribute__((may_alias, aligned(1))) four_bytes;
	typedef uint64_t __attribute__((may_alias, aligned(1))) eight_bytes;

	switch (size) {
	case 1:
		return *(const uint8_t *)bytes;
	case 2:
		return *(const two_bytes *)bytes;
	case 4:
		return *(const four_bytes *)bytes;
	case 8:
		return *(const eight_bytes *)bytes;
	default:
		return 0;
	}
}

/* For an object that is known to be mapped. A static member's object is 0. */
static ALWAYS_INLINE uintptr_t member_value(uintptr_t object, struct member member)
{
	return number_at((const void *)(object + member.offset), member.size);
}
