/* The disassembly of a loop or a function. */
#pragma once

#include "base/vector.h"
#include "binary/binary.h"

struct listed_instruction {
	uint64_t address;
	char *text;	  /* a call is followed by its callee: "call 0x1030 <sqrt@plt>" */
	const char *file; /* of the innermost line, or ""; holds until the binary is closed */
	uint32_t line;
	uint8_t size;
	bool is_jump_target; /* of a direct jump among these */
};

struct disassembly {
	VECTOR(struct listed_instruction) instructions; /* by address; there can be gaps */
};

/*
 * Lists the innermost loop (SCOPE_LOOP) or the function (SCOPE_FUNCTION) around `address`, with
 * all its copies, inner loops and inlined calls. It is empty if there is no such scope.
 */
void binary_disassemble(struct binary *binary, uint64_t address, enum scope_kind kind,
			struct disassembly *disassembly);
void disassembly_release(struct disassembly *disassembly);
