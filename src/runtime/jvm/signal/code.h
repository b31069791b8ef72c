/* What lies at an address in the JVM's code cache. */
#pragma once

#include "runtime/jvm/signal/reader.h"

enum code_kind {
	CODE_NATIVE, /* not in the code cache, or in no blob */
	CODE_ENTRY,  /* where a call from native code into Java returns */
	CODE_INTERPRETER,
	CODE_COMPILED,
	CODE_STUB
};

struct code {
	enum code_kind kind;
	/* Of compiled code and stubs. The blob's header is mapped. */
	uintptr_t blob, start, frame_size;
	uintptr_t end; /* of compiled code; its stubs follow */
};

struct code code_at(const struct reader *reader, uintptr_t pc);

/*
 * Stores the frames that `pc` in compiled code stands for, innermost first, and returns how many.
 * At most INLINING_LIMIT; 0 if it has no method.
 */
enum {
	INLINING_LIMIT = 128
};
size_t compiled_frames(struct reader *reader, const struct code *code, uintptr_t pc,
		       uintptr_t *frames);
