/* A binary with its debug files, divided into pieces of code. Threads may share it. */
#pragma once

#include "binary/dwarf/dwarf_file.h"
#include "binary/elf/eh_frame.h"
#include "binary/imports.h"

struct binary_identity;

struct image {
	char *name; /* the base name of where it was installed */
	struct elf_file file, debug_file, shared_debug_file;
	struct dwarf_file dwarf, shared_dwarf; /* to be prepared before threads share the image */
	bool lacks_shared_dwarf;
	const struct isa *isa;
	struct symbols symbols;
	struct imports imports;
	struct eh_frame frames;
	uint64_t main; /* its address if the symbol was stripped, else 0 */
};

enum piece_kind {
	PIECE_FUNCTION,
	PIECE_FRAGMENT, /* the cold part of a function */
	PIECE_STUB,
};

/* Contiguous code of one function. Pieces do not overlap. */
struct piece {
	uint64_t start, end;
	const char *symbol;  /* NULL if it has none; for a stub, the callee's */
	uint64_t definition; /* for a stub, the callee if it is in this binary; else 0 */
	uint8_t kind;	     /* enum piece_kind */
};

/* The arguments are those of binary_open(). An open image must not move. */
struct error *image_open(struct image *image, const char *path, const char *original_path,
			 const struct binary_identity *expected);
void image_release(struct image *image);

bool image_piece_at(const struct image *image, uint64_t address, struct piece *piece);

/* The first piece that starts at or after `address`. */
bool image_piece_from(const struct image *image, uint64_t address, struct piece *piece);

/* A piece's bytes; fewer, or none, if the file does not hold them. */
struct cursor image_code(const struct image *image, const struct piece *piece);

bool image_import_at(const struct image *image, uint64_t slot, struct import *import);
