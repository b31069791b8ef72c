/* The name and place of a function, and the paths of source files, from DWARF. */
#pragma once

#include "base/string_pool.h"
#include "base/text_list.h"
#include "binary/dwarf/units.h"

struct declaration {
	const char *name; /* NULL if it has none; holds until the declarations are released */
	string_id file;
	uint32_t line;
	bool name_is_symbol; /* so name_for_display() has yet to be applied */
	bool name_is_built;  /* from the scopes around it, as DWARF gave no symbol */
	bool never_returns;
};

/* Remembers what was worked out. All zero but `units.image` is the start. */
struct declarations {
	struct units units;
	struct string_pool paths;
	text_list built_names;
	VECTOR(struct declaration) known;
	struct map by_die, families;
	VECTOR(Dwarf_Die) children;
};

/* For a subprogram or an inlined call. `unit` holds the code, and tells its language. */
struct declaration declarations_find(struct declarations *declarations, struct unit *unit,
				     Dwarf_Die *die);

/* The function in whose source the body of an OpenMP construct stands. */
bool declarations_find_host(struct declarations *declarations, struct unit *unit, Dwarf_Die *body,
			    struct declaration *host);

/* The file that an attribute such as DW_AT_call_file names, or 0. */
string_id declarations_file(struct declarations *declarations, const struct unit *unit,
			    Dwarf_Attribute *attribute);

/* The path of a file of a line table, or 0. */
string_id declarations_path(struct declarations *declarations, struct unit_lines *lines,
			    uint64_t number);

void declarations_release(struct declarations *declarations);

static inline uint32_t attribute_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) ? 0 : number;
}
