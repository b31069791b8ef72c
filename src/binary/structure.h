/* A binary as a whole: the scopes of every function, and the graph of one. */
#pragma once

#include <stdio.h>

#include "base/vector.h"
#include "binary/binary.h"

struct nested_scope {
	struct scope scope;    /* never a line */
	const char *call_file; /* for an inlined call; else "" */
	uint32_t call_line;
	uint32_t depth; /* 0 for the function */
};

struct address_range {
	uint64_t start, end;
};

struct function_structure {
	/* Each scope is followed by those inside it, in order of line. */
	VECTOR(struct nested_scope) scopes;
	VECTOR(struct address_range) ranges;
};

struct structure_printer {
	/* Called on several threads at once, each with its own stream. */
	void (*print)(FILE *stream, const struct function_structure *function);
	const char *separator; /* between functions */
	const char *only;      /* as for binary_find_function(); NULL for all */
	unsigned jobs;	       /* as for parallel_for() */
};

/* Prints the functions in order of address, then cold parts whose function is unknown.
 * The output is the same for any number of jobs. */
void binary_print_structure(struct binary *binary, const struct structure_printer *printer,
			    FILE *stream);

/* Finds the first function with this name or symbol, or the one around an address "0x...". */
struct error *binary_find_function(struct binary *binary, const char *name, uint64_t *address);

struct graph_block {
	struct address_range range;
	bool starts_loop;
};

struct graph_edge {
	uint32_t from, to;
	bool closes_loop;
};

struct function_graph {
	VECTOR(struct graph_block) blocks; /* by address */
	VECTOR(struct graph_edge) edges;
	bool guessed; /* the targets of some indirect jump are a guess */
};

/* The control-flow graph of the function around `address`; empty if there is none. */
void binary_graph(struct binary *binary, uint64_t address, struct function_graph *graph);
void function_graph_release(struct function_graph *graph);
