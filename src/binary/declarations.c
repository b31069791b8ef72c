#include "binary/declarations.h"

#include <dwarf.h>
#include <string.h>

#include "binary/names.h"

enum {
	REFERENCE_LIMIT = 8,
	QUALIFIER_LIMIT = 32
};

string_id declarations_path(struct declarations *declarations, Dwarf_Die *root, const char *name)
{
	if (!name)
		return 0;

	uint64_t *known = map_slot(&declarations->paths, (uintptr_t)name, 0);
	if (*known)
		return *known;

	Dwarf_Attribute attribute;
	const char *directory =
		dwarf_formstring(dwarf_attr_integrate(root, DW_AT_comp_dir, &attribute));
	scoped(free_pointer) char *joined = NULL;
	if (*name != '/' && directory && *directory == '/')
		joined = text_format("%s/%s", directory, name + (starts_with(name, "./") ? 2 : 0));
	return *known = string_pool_add(&declarations->strings, joined ? joined : name);
}

string_id declarations_file(struct declarations *declarations, Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Half version;
	Dwarf_Die root;

	/* Not dwarf_decl_file(): it refuses file 0, which DWARF 5 allows. */
	if (dwarf_formudata(attribute, &number) ||
	    !dwarf_cu_die(attribute->cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!number && version < 5) || dwarf_getsrcfiles(&root, &files, NULL))
		return 0;
	return declarations_path(declarations, &root, dwarf_filesrc(files, number, NULL, NULL));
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

/* Follows a copy or a definition to the DIE that stands where the function was declared. */
static Dwarf_Die first_declaration(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < REFERENCE_LIMIT &&
			(dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
			 dwarf_attr(&die, DW_AT_specification, &link)) &&
			dwarf_formref_die(&link, &next);
	     i++)
		die = next;
	return die;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute name;

	if (!dwarf_attr_integrate(die, DW_AT_linkage_name, &name) &&
	    !dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &name))
		return NULL;
	return dwarf_formstring(&name);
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

static void append(char **name, const char *part)
{
	char *longer = *name ? text_format("%s::%s", *name, part) : text_copy(part);

	free(*name);
	*name = longer;
}

/* GCC gives no symbol for C++ functions that are local to a file, nor for private Fortran ones. */
static char *build_name(struct declarations *declarations, Dwarf_Die *die, bool is_fortran,
			unsigned depth)
{
	Dwarf_Die ancestors[QUALIFIER_LIMIT], declared = first_declaration(*die);
	size_t count = find_ancestors(declarations, &declared, ancestors);
	const char *own = dwarf_diename(die) ? dwarf_diename(die) : "?";
	char *name = NULL;

	for (size_t i = is_fortran && count ? count - 1 : 0; i < count; i++) {
		Dwarf_Die *scope = &ancestors[i];
		int tag = dwarf_tag(scope);
		if (tag == DW_TAG_module && dwarf_diename(scope)) {
			append(&name, dwarf_diename(scope));
		} else if (tag == DW_TAG_subprogram && !is_fortran && depth < REFERENCE_LIMIT) {
			free(name);
			name = linkage_name(scope)
				       ? name_for_display(linkage_name(scope))
				       : build_name(declarations, scope, false, depth + 1);
		} else if (qualifier(scope)) {
			bool is_lambda = i + 1 == count && tag != DW_TAG_namespace &&
					 !dwarf_diename(scope) && starts_with(own, "operator()");
			append(&name, is_lambda ? "{lambda}" : qualifier(scope));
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
static int language_of(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Die declared = first_declaration(*die), root;
	int language = dwarf_diecu(&declared, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;

	return language > 0 ? language : dwarf_srclang(&unit->root);
}

static void name_function(struct declarations *declarations, struct unit *unit, Dwarf_Die *die,
			  struct declaration *declaration)
{
	const char *symbol = linkage_name(die), *name = dwarf_diename(die);
	int language = symbol && starts_with(symbol, "_Z") ? 0 : language_of(unit, die);
	scoped(free_pointer) char *built = NULL;

	if (is_fortran(language) && dwarf_hasattr_integrate(die, DW_AT_main_subprogram) &&
	    !(name && strcmp(name, "main") == 0))
		symbol = symbol ? symbol : "MAIN__";
	else if (name && (is_c(language) || name_is_openmp_body(name)))
		symbol = name;
	else if (name && !symbol)
		built = build_name(declarations, die, is_fortran(language), 0);
	declaration->name = string_pool_add(&declarations->strings, built ? built : symbol);
	declaration->name_is_symbol = !built;
	declaration->name_is_built = built && !is_fortran(language);
}

struct declaration declarations_find(struct declarations *declarations, struct unit *unit,
				     Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin))
		origin = *die;

	uint64_t *known = map_slot(&declarations->by_die, (uintptr_t)origin.addr, 0);
	if (!*known) {
		struct declaration declaration = {
			.file = declarations_file(
				declarations,
				dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute)),
			.line = attribute_number(
				dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute)),
		};
		name_function(declarations, unit, &origin, &declaration);
		vector_push(&declarations->known, declaration);
		*known = declarations->known.count;
	}
	return declarations->known.items[*known - 1];
}

static bool is_openmp_body(const struct declarations *declarations, struct declaration declaration)
{
	return name_is_openmp_body(string_pool_text(&declarations->strings, declaration.name));
}

bool declarations_find_host(struct declarations *declarations, struct unit *unit, Dwarf_Die *body,
			    struct declaration *host)
{
	Dwarf_Die ancestors[QUALIFIER_LIMIT], declared = first_declaration(*body);
	struct declaration place = declarations_find(declarations, unit, body);

	/* GCC nests the body in its host. */
	for (size_t i = find_ancestors(declarations, &declared, ancestors); i--;) {
		if (dwarf_tag(&ancestors[i]) != DW_TAG_subprogram)
			continue;
		*host = declarations_find(declarations, unit, &ancestors[i]);
		if (!is_openmp_body(declarations, *host))
			return true;
	}
	/* Clang gives only a line, so the host is the last function that begins above it. */
	*host = (struct declaration){ 0 };
	vector_each(die, &unit->subprograms) {
		struct declaration other = declarations_find(declarations, unit, die);
		if (other.file == place.file && other.line <= place.line &&
		    other.line > host->line && !is_openmp_body(declarations, other) &&
		    !strstr(dwarf_diename(die) ? dwarf_diename(die) : "", "operator()"))
			*host = other;
	}
	return host->name;
}

void declarations_release(struct declarations *declarations)
{
	string_pool_release(&declarations->strings);
	vector_release(&declarations->known);
	map_release(&declarations->by_die);
	map_release(&declarations->paths);
	map_release(&declarations->families);
	vector_release(&declarations->children);
}
