/* The output of `tarry structure`. */
#pragma once

#include <stdio.h>

#include "binary/binary.h"

struct structure_request {
	const char *path;
	const char *function; /* a name or "0xADDRESS"; NULL for all */
	unsigned jobs;
};

struct structure_format {
	const char *name;
	bool needs_function;
	/* `address` is in the requested function, if there is one. */
	void (*print)(struct binary *binary, const struct structure_request *request,
		      uint64_t address, FILE *stream);
	/* Prints the scopes around one address as a line. NULL if the format cannot. */
	void (*print_chain)(struct scope_chain chain, uint64_t address, FILE *stream);
};

/* The first is the default, and a row without a name follows the last. */
extern const struct structure_format structure_formats[];
const char *structure_format_name(size_t index);
