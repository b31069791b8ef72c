#include "binary/dwarf/declarations.h"

#include <dwarf.h>
#include <string.h>

#include "binary/names.h"

enum {
	REFERENCE_LIMIT = 8,
	QUALIFIER_LIMIT = 32
};

/* Frees `path`, and returns it with `directory` before it unless it is absolute. */
static char *within(const char *directory, char *path)
{
	if (*path == '/' || !directory || !*directory || strcmp(directory, ".") == 0)
		return path;

	char *joined = text_format("%s/%s", directory, path + (starts_with(path, "./") ? 2 : 0));
	free(path);
	return joined;
}

string_id declarations_path(struct declarations *declarations, struct unit_lines *lines,
			    uint64_t number)
{
	if (number >= lines->table.files.count)
		return 0;

	struct line_file *file = &lines->table.files.items[number];
	if (!file->user && file->name) {
		scoped(free_pointer) char *path = within(file->directory, text_copy(file->name));
		if (lines->directory && *lines->directory == '/')
			path = within(lines->directory, path);
		file->user = string_pool_add(&declarations->paths, path);
	}
	return file->user;
}

string_id declarations_file(struct declarations *declarations, const struct unit *unit,
			    Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	if (dwarf_formudata(attribute, &number))
		return 0;
	return declarations_path(declarations,
				 units_lines(&declarations->units, unit, attribute->cu), number);
}

/* Of the children of `parent` that have children, the last that starts before `die`. */
static bool step_towards(struct declarations *declarations, Dwarf_Die *parent, const Dwarf_Die *die)
{
	uint64_t *family = map_slot(&declarations->families, (uintptr_t)parent->addr, 0);
	Dwarf_Die child;

	if (!*family) {
		size_t first = declarations->children.count;
		die_each_child(&child, parent)
			vector_push(&declarations->children, child);
		*family = map_pair(first, declarations->children.count - first);
	}
	if (!(uint32_t)*family)
		return false;

	_Static_assert(offsetof(Dwarf_Die, addr) == 0, "DIEs are searched by their first field");
	const Dwarf_Die *children = declarations->children.items + (*family >> 32);
	size_t count =
		count_up_to(children, (uint32_t)*family, sizeof *children, (uintptr_t)die->addr);
	if (count)
		*parent = children[count - 1];
	return count && parent->addr != die->addr;
}

/* DWARF has no links upwards, so this descends from the root. Outermost first. */
static size_t find_ancestors(struct declarations *declarations, Dwarf_Die *die,
			     Dwarf_Die *ancestors)
{
	Dwarf_Die at;
	size_t count = 0;

	if (dwarf_diecu(die, &at, NULL, NULL))
		while (count < QUALIFIER_LIMIT && step_towards(declarations, &at, die))
			ancestors[count++] = at;
	return count;
}

/* What a DIE says, with what it inherits as a copy or a definition. */
struct facts {
	const char *name, *symbol;
	Dwarf_Attribute file, link;
	uint32_t line;
	bool never_returns;
	bool is_main_program;
	Dwarf_Die declared; /* the DIE that stands where the function was declared */
};

static int note_attribute(Dwarf_Attribute *attribute, void *context)
{
	struct facts *facts = context;

	switch (attribute->code) {
	case DW_AT_name:
		facts->name = facts->name ? facts->name : dwarf_formstring(attribute);
		break;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		facts->symbol = facts->symbol ? facts->symbol : dwarf_formstring(attribute);
		break;
	case DW_AT_decl_file:
		facts->file = facts->file.valp ? facts->file : *attribute;
		break;
	case DW_AT_decl_line:
		facts->line = facts->line ? facts->line : attribute_number(attribute);
		break;
	case DW_AT_main_subprogram:
		facts->is_main_program = true;
		break;
	case DW_AT_noreturn:
		facts->never_returns = true;
		break;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		facts->link = *attribute;
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

/* libdw looks for DWARF 5's references to a supplementary file in the wrong file, but not GNU's. */
static bool follow_reference(Dwarf_Attribute reference, Dwarf_Die *target)
{
	if (reference.form == DW_FORM_ref_sup4)
		reference.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&reference, target);
}

/* One pass over each DIE, where dwarf_attr_integrate() would make one for each attribute. */
static struct facts facts_of(const Dwarf_Die *die)
{
	struct facts facts = { .declared = *die };
	Dwarf_Die next;

	for (int i = 0; i < REFERENCE_LIMIT; i++) {
		facts.link.valp = NULL;
		dwarf_getattrs(&facts.declared, note_attribute, &facts, 0);
		if (!facts.link.valp || !follow_reference(facts.link, &next))
			break;
		facts.declared = next;
	}
	return facts;
}

/* How a scope is written in a qualified name, or NULL if it is not. */
static const char *qualifier(Dwarf_Die *scope)
{
	const char *name = dwarf_diename(scope);

	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		return name ? name : "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return name ? name : "{unnamed type}";
	default:
		return NULL;
	}
}

/* Without its line, all lambdas of a function would be one. */
static char *lambda_name(const Dwarf_Die *closure)
{
	uint32_t line = facts_of(closure).line;

	return line ? text_format("{lambda at line %u}", line) : text_copy("{lambda}");
}

static void append(char **name, const char *part)
{
	char *longer = *name ? text_format("%s::%s", *name, part) : text_copy(part);

	free(*name);
	*name = longer;
}

/* GCC gives no symbol for C++ functions that are local to a file, nor for private Fortran ones. */
static char *build_name(struct declarations *declarations, struct facts *facts, bool is_fortran,
			unsigned depth)
{
	Dwarf_Die ancestors[QUALIFIER_LIMIT];
	size_t count = find_ancestors(declarations, &facts->declared, ancestors);
	const char *own = facts->name ? facts->name : "?";
	char *name = NULL;

	for (size_t i = is_fortran && count ? count - 1 : 0; i < count; i++) {
		Dwarf_Die *scope = &ancestors[i];
		int tag = dwarf_tag(scope);
		if (tag == DW_TAG_module && dwarf_diename(scope)) {
			append(&name, dwarf_diename(scope));
		} else if (tag == DW_TAG_subprogram && !is_fortran && depth < REFERENCE_LIMIT) {
			struct facts host = facts_of(scope);
			free(name);
			name = host.symbol ? name_for_display(host.symbol)
					   : build_name(declarations, &host, false, depth + 1);
		} else if (qualifier(scope)) {
			bool is_lambda = i + 1 == count && tag != DW_TAG_namespace &&
					 !dwarf_diename(scope) && starts_with(own, "operator()");
			scoped(free_pointer) char *lambda = is_lambda ? lambda_name(scope) : NULL;
			append(&name, lambda ? lambda : qualifier(scope));
		}
	}
	append(&name, own);
	return name;
}

static bool is_fortran(int language)
{
	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

/* After link-time optimisation, the unit with the code can be of another language. */
static int language_of(struct unit *unit, struct facts *facts)
{
	Dwarf_Die root;
	int language = dwarf_diecu(&facts->declared, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;

	return language > 0 ? language : dwarf_srclang(&unit->root);
}

static struct declaration declare(struct declarations *declarations, struct unit *unit,
				  const Dwarf_Die *die)
{
	struct facts facts = facts_of(die);
	struct declaration declaration = { facts.symbol, .line = facts.line, .name_is_symbol = true,
					   .never_returns = facts.never_returns };

	if (facts.file.valp)
		declaration.file = declarations_file(declarations, unit, &facts.file);
	if (!facts.name || (facts.symbol && starts_with(facts.symbol, "_Z")))
		return declaration;

	int language = language_of(unit, &facts);
	if (is_c(language) || name_is_openmp_body(facts.name)) {
		declaration.name = facts.name;
	} else if (!facts.symbol && is_fortran(language) && facts.is_main_program) {
		declaration.name = "MAIN__";
	} else if (!facts.symbol) {
		char *built = build_name(declarations, &facts, is_fortran(language), 0);
		vector_push(&declarations->built_names, built);
		declaration.name = built;
		declaration.name_is_symbol = false;
		declaration.name_is_built = !is_fortran(language);
	}
	return declaration;
}

struct declaration declarations_find(struct declarations *declarations, struct unit *unit,
				     Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &attribute) ||
	    !follow_reference(attribute, &origin))
		origin = *die;

	uint64_t *known = map_slot(&declarations->by_die, (uintptr_t)origin.addr, 0);
	if (!*known) {
		vector_push(&declarations->known, declare(declarations, unit, &origin));
		*known = declarations->known.count;
	}
	return declarations->known.items[*known - 1];
}

static bool is_openmp_body(struct declaration declaration)
{
	return declaration.name && name_is_openmp_body(declaration.name);
}

/* Clang's helpers for reductions and tasks have a directive's line, and a name with a dot first. */
static bool can_be_host(struct declaration declaration)
{
	return declaration.name && *declaration.name != '.' && !is_openmp_body(declaration);
}

bool declarations_find_host(struct declarations *declarations, struct unit *unit, Dwarf_Die *body,
			    struct declaration *host)
{
	Dwarf_Die ancestors[QUALIFIER_LIMIT], declared = facts_of(body).declared;
	struct declaration place = declarations_find(declarations, unit, body);

	/* GCC nests the body in its host. */
	for (size_t i = find_ancestors(declarations, &declared, ancestors); i--;) {
		if (dwarf_tag(&ancestors[i]) != DW_TAG_subprogram)
			continue;
		*host = declarations_find(declarations, unit, &ancestors[i]);
		if (!is_openmp_body(*host))
			return true;
	}
	/* Clang gives only a line, so the host is the last function that begins above it. */
	*host = (struct declaration){ 0 };
	vector_each(die, &unit->subprograms) {
		struct declaration other = declarations_find(declarations, unit, die);
		if (other.file == place.file && other.line <= place.line &&
		    other.line > host->line && can_be_host(other) &&
		    !strstr(dwarf_diename(die) ? dwarf_diename(die) : "", "operator()"))
			*host = other;
	}
	return host->name;
}

void declarations_release(struct declarations *declarations)
{
	string_pool_release(&declarations->paths);
	text_list_release(&declarations->built_names);
	vector_release(&declarations->known);
	map_release(&declarations->by_die);
	units_release(&declarations->units);
	map_release(&declarations->families);
	vector_release(&declarations->children);
}
