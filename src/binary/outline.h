/*
 * The finished analysis of one function: a tree of scopes, and the scope and line of each address.
 * It is one block of memory without pointers, so the cache stores it as it is.
 */
#pragma once

#include "binary/binary.h"

enum naming {
	NAMED_AS_IS,
	NAMED_BY_SYMBOL,
	NAMED_AS_STUB,
};

/* Names and files are offsets for outline_text(). */
struct outline_node {
	uint64_t address;
	uint32_t parent; /* has a lower number; node 0 is the function */
	uint32_t name, file, line;
	uint32_t call_file, call_line;
	uint16_t vector_bits;
	uint8_t kind;	/* enum scope_kind */
	uint8_t naming; /* enum naming */
	uint32_t unused;
};

struct outline_span {
	uint64_t address;
	uint32_t size;
	uint32_t node, file, line;
};

/* The spans, in order of address, are followed by the nodes and then the text. */
struct outline {
	uint64_t size; /* of it all; a multiple of 8 */
	uint32_t span_count, node_count;
	struct outline_span spans[];
};

static inline const struct outline_node *outline_nodes(const struct outline *outline)
{
	return (const struct outline_node *)(outline->spans + outline->span_count);
}

static inline const char *outline_text(const struct outline *outline, uint32_t offset)
{
	return (const char *)(outline_nodes(outline) + outline->node_count) + offset;
}

/* NULL if the address is not in the function. */
const struct outline_span *outline_find(const struct outline *outline, uint64_t address);

/* All of a node's scope but its name. */
struct scope outline_scope(const struct outline *outline, uint32_t number);

/* These give the names that struct scope describes. The caller frees them. */
char *outline_name(const struct outline *outline, uint32_t number, const char *binary_name);
char *place_name(const char *prefix, const char *file, uint32_t line, uint64_t address);
