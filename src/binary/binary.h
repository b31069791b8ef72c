/*
 * What the code at an address is: its function, inlined calls, loops and source line.
 *
 * Work follows the addresses asked for. Opening reads only symbols, and each function is analysed
 * when it is first met. One thread at a time may use a binary; different binaries are independent.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct binary;
struct binary_identity;

enum scope_kind {
	SCOPE_FUNCTION,
	SCOPE_INLINED,
	SCOPE_LOOP, /* named "loop at FILE:LINE" or "loop at 0xADDRESS" */
	SCOPE_LINE, /* named "FILE:LINE" or "0xADDRESS" */
};

struct scope {
	const char *name;     /* ready to show; FILE in it is a base name */
	const char *file;     /* the source's path as the compiler had it, or "" */
	uint64_t address;     /* a function's entry, a loop's header; else 0 */
	uint32_t line;	      /* for a function, of its declaration; 0 if unknown */
	uint16_t vector_bits; /* for a loop: width of its widest vectorised copy; 0 if none */
	uint8_t kind;	      /* enum scope_kind */
};

/*
 * Outermost first: a function, then loops and inlined calls nested as in the source, then a line.
 * Each inlined call follows the line that holds it:
 *
 *     solve > loop at a.c:8 > a.c:9 > dot (inlined) > loop at b.h:3 > b.h:4
 */
struct scope_chain {
	const struct scope *scopes;
	size_t count; /* at least 2 */
};

/*
 * Opens the ELF file at `path`. If it is missing, no ELF file, or not the one that `expected`
 * describes, the error says which. `expected` may be NULL.
 *
 * If `path` is a copy, `original_path` is where the program ran it from, else NULL. That gives the
 * binary its name and leads to the debug files beside it. A copy's mtime is not checked.
 */
struct error *binary_open(const char *path, const char *original_path,
			  const struct binary_identity *expected, struct binary **binary);

/* Accepts a pointer to NULL. Also for scoped(). */
void binary_close(struct binary **binary);

/* Call it first, if at all. The binary then has only symbols, and its DWARF costs nothing. */
void binary_forgo_dwarf(struct binary *binary);

/*
 * Optional: analyses the functions around these addresses now, on up to `jobs` threads (0: all
 * cores) if there is enough to do, so that resolving them is only a look-up.
 */
void binary_prepare(struct binary *binary, const uint64_t *addresses, size_t count, unsigned jobs);

/*
 * The scopes around an ELF virtual address; for a caller's frame, pass the return address less 1.
 * Any order of addresses will do, and ascending order is quickest.
 *
 * It never fails. A function with no symbol is named "<libfoo.so+0x1a40>" after its start, and code
 * outside any known function "<libfoo.so>". The chain and its strings hold until the next call.
 */
struct scope_chain binary_resolve(struct binary *binary, uint64_t address);

/* The linker's name for the function around an address, or NULL. The caller frees it. */
char *binary_symbol(const struct binary *binary, uint64_t address);

/* A line "ID PATH" for each .dwo file with part of its DWARF. ID is the unit's, in hexadecimal. */
void binary_print_split_files(struct binary *binary, FILE *stream);
