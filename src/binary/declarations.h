/* The name and place of a function, and the paths of source files, from DWARF. */
#pragma once

#include "base/string_pool.h"
#include "binary/units.h"

struct declaration {
	string_id name; /* 0 if it has none */
	string_id file;
	uint32_t line;
	bool name_is_symbol; /* so name_for_display() has yet to be applied */
	bool name_is_built;  /* from the scopes around it, as DWARF gave no symbol */
};

/* Remembers what was worked out, for as long as the DWARF stays open. All zero is empty. */
struct declarations {
	struct string_pool strings;
	VECTOR(struct declaration) known;
	struct map by_die, paths, families;
	VECTOR(Dwarf_Die) children;
};

/* For a subprogram or an inlined call. `unit` holds the code, and tells its language. */
struct declaration declarations_find(struct declarations *declarations, struct unit *unit,
				     Dwarf_Die *die);

/* The function in whose source the body of an OpenMP construct stands. */
bool declarations_find_host(struct declarations *declarations, struct unit *unit, Dwarf_Die *body,
			    struct declaration *host);

/* The file that an attribute such as DW_AT_call_file names, or 0. */
string_id declarations_file(struct declarations *declarations, Dwarf_Attribute *attribute);

/* Completes `name`, a path from the line table of `root`'s unit. */
string_id declarations_path(struct declarations *declarations, Dwarf_Die *root, const char *name);

void declarations_release(struct declarations *declarations);

static inline uint32_t attribute_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) ? 0 : number;
}
