/* Finding the compilation unit and the function's entry for an address, reading little else. */
#pragma once

#include "base/map.h"
#include "binary/dwarf/line_table.h"
#include "binary/dwarf/split.h"

struct die_range {
	uint64_t end;
	Dwarf_Die die;
};

struct die_index {
	struct address_index starts; /* -> number in `ranges` */
	VECTOR(struct die_range) ranges;
};

/* A line table with the directory that its paths start from, or NULL. */
struct unit_lines {
	struct line_table table;
	const char *directory;
};

struct unit {
	Dwarf_Die root; /* of the split part, if there is one */

	struct unit_lines *lines;
	struct die_index functions;
	VECTOR(Dwarf_Die) subprograms; /* that stand in no class or function */
	struct map never_returning;    /* by callee_key() */
	bool searched_everywhere;
};

/* For one thread. All zero but `image` is the start; DWARF is opened when first needed. */
struct units {
	struct image *image;
	struct dwarf_handle handle, shared_handle;
	struct kept_splits kept_splits;
	bool begun, indexed;
	bool incomplete; /* a file with part of the DWARF was missing */
	uint64_t lowest_code;
	struct address_index listed; /* -> Dwarf_Arange * */
	struct die_index index;
	struct map unit_at;  /* address of a unit's entry -> struct unit * */
	struct map lines_of; /* Dwarf_CU * -> struct unit_lines * */
};

/* NULL if no unit describes the address. */
struct unit *units_find(struct units *units, uint64_t address);
bool unit_find_function(const struct units *units, struct unit *unit, uint64_t address,
			Dwarf_Die *function);

/* The table by whose numbers the DIEs of `owner` name files. They describe code of `unit`. */
struct unit_lines *units_lines(struct units *units, const struct unit *unit, Dwarf_CU *owner);
/* As binary_print_split_files(). */
void units_print_split_files(struct units *units, FILE *stream);

void units_release(struct units *units);

/* A DIE's ancestors and descendants are only followed this far. */
enum {
	DIE_DEPTH_LIMIT = 200
};

#define die_each_child(child, parent) \
	for (int end_ = dwarf_child(parent, child); !end_; end_ = dwarf_siblingof(child, child))
