/* The loops as the programmer wrote them, made from those that the compiler left. */
#pragma once

#include "binary/flow/machine.h"
#include "binary/source/source.h"

struct source_loop {
	struct position position; /* no file if unknown */
	uint64_t address;	  /* the lowest header of its copies */
	uint32_t parent;	  /* its inlining is, or is around, this one's */
	uint16_t vector_bits;
};

/* All zero is empty, and finding again reuses the memory. */
struct nest {
	VECTOR(struct source_loop) loops; /* item NO_LOOP stands for the function */
	VECTOR(uint32_t) innermost;	  /* for each instruction */
};

void nest_find(struct nest *nest, const struct machine_function *machine,
	       const struct source *source);
void nest_release(struct nest *nest);
