#include "binary/dwarf/units.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "binary/flow/callees.h"

static void die_index_add(struct die_index *index, Dwarf_Die *die, uint64_t lowest_code)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is still described, at or near address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= lowest_code && start < end) {
			address_index_add(&index->starts, start, index->ranges.count);
			vector_push(&index->ranges, (struct die_range){ end, *die });
		}
}

static bool die_index_find(const struct die_index *index, uint64_t address, Dwarf_Die *die)
{
	const struct address_entry *entry = address_index_floor(&index->starts, address);

	if (!entry || address >= index->ranges.items[entry->value].end)
		return false;
	*die = index->ranges.items[entry->value].die;
	return true;
}

static void die_index_release(struct die_index *index)
{
	address_index_release(&index->starts);
	vector_release(&index->ranges);
}

static void read_listed_ranges(struct units *units)
{
	Dwarf_Aranges *ranges;
	size_t count;

	if (dwarf_getaranges(units->handle.dwarf, &ranges, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, NULL, NULL);
		if (start >= units->lowest_code)
			address_index_add(&units->listed, start,
					  (uintptr_t)dwarf_onearange(ranges, i));
	}
	address_index_sort(&units->listed);
}

static void begin(struct units *units)
{
	struct image *image = units->image;

	units->begun = true;
	units->incomplete |= image->lacks_shared_dwarf;
	units->handle = dwarf_file_begin(&image->dwarf);
	units->shared_handle = dwarf_file_begin(&image->shared_dwarf);
	if (units->handle.dwarf && units->shared_handle.dwarf)
		dwarf_setalt(units->handle.dwarf, units->shared_handle.dwarf);
	units->lowest_code = UINT64_MAX;
	vector_each(section, &image->file.sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			units->lowest_code = MIN(units->lowest_code, section->header.sh_addr);
	read_listed_ranges(units);
}

/* .debug_aranges saves opening every unit, but Clang leaves its units out of it. */
static bool find_listed(struct units *units, uint64_t address, Dwarf_Die *root)
{
	const struct address_entry *entry = address_index_floor(&units->listed, address);
	Dwarf_Word size;
	Dwarf_Off offset;

	return entry &&
	       !dwarf_getarangeinfo((Dwarf_Arange *)(uintptr_t)entry->value, NULL, &size,
				    &offset) &&
	       address - entry->address < size && dwarf_offdie(units->handle.dwarf, offset, root);
}

static bool find_unlisted(struct units *units, uint64_t address, Dwarf_Die *found)
{
	Dwarf_Die root;
	uint8_t type;

	if (units->indexed)
		return die_index_find(&units->index, address, found);
	units->indexed = true;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(units->handle.dwarf, unit, &unit, NULL, &type, &root, NULL);)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			die_index_add(&units->index, &root, units->lowest_code);
	address_index_sort(&units->index.starts);
	return die_index_find(&units->index, address, found);
}

static void note_subprogram(const struct units *units, struct unit *unit, Dwarf_Die *die)
{
	if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
		die_index_add(&unit->functions, die, units->lowest_code);
	if (unit->searched_everywhere)
		return;
	if (!dwarf_hasattr(die, DW_AT_declaration))
		vector_push(&unit->subprograms, *die);
	if (dwarf_hasattr(die, DW_AT_noreturn)) {
		Dwarf_Attribute attribute;
		const char *symbol =
			dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute));
		if (symbol || (symbol = dwarf_diename(die)))
			map_slot(&unit->never_returning, 0, callee_key(symbol));
	}
}

/* Nearly all functions stand outside classes and other functions, which hold most of the DIEs. */
static void search(const struct units *units, struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	die_each_child(&die, parent) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram)
			note_subprogram(units, unit, &die);
		if (depth < DIE_DEPTH_LIMIT &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_module ||
		     (unit->searched_everywhere && tag != DW_TAG_inlined_subroutine)))
			search(units, unit, &die, depth + 1);
	}
}

static void index_functions(const struct units *units, struct unit *unit)
{
	die_index_release(&unit->functions);
	search(units, unit, &unit->root, 0);
	address_index_sort(&unit->functions.starts);
}

struct unit_lines *units_lines(struct units *units, const struct unit *unit, Dwarf_CU *owner)
{
	if (unit->lines && owner == unit->root.cu)
		return unit->lines;

	uint64_t *known = map_slot(&units->lines_of, (uintptr_t)owner, 0);
	if (*known)
		return (struct unit_lines *)(uintptr_t)*known;

	struct unit_lines *lines = allocate(1, sizeof *lines);
	Dwarf *dwarf = dwarf_cu_getdwarf(owner);
	bool is_shared = dwarf == units->shared_handle.dwarf;
	const struct cursor *sections =
		is_shared ? units->image->shared_dwarf.sections : units->image->dwarf.sections;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;
	Dwarf_Die root;
	if ((is_shared || dwarf == units->handle.dwarf) &&
	    dwarf_cu_die(owner, &root, NULL, NULL, NULL, NULL, NULL, NULL) &&
	    !dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset)) {
		line_table_open(&lines->table,
				&(struct line_sections){ sections[DEBUG_LINE],
							 sections[DEBUG_LINE_STR],
							 sections[DEBUG_STR] },
				offset);
		lines->directory = dwarf_formstring(dwarf_attr(&root, DW_AT_comp_dir, &attribute));
	}
	*known = (uintptr_t)lines;
	return lines;
}

static struct unit *unit_read(struct units *units, Dwarf_Die *skeleton)
{
	struct unit *unit = allocate(1, sizeof *unit);
	Dwarf_Die split = { 0 };
	uint64_t id;

	unit->root = *skeleton;
	unit->lines = units_lines(units, unit, skeleton->cu);
	line_table_read_rows(&unit->lines->table, units->lowest_code);
	if (skeleton_id(skeleton, &id)) {
		if (split_find(&units->kept_splits, units->image, skeleton, &split))
			unit->root = split;
		else
			units->incomplete = true;
	}
	index_functions(units, unit);
	return unit;
}

struct unit *units_find(struct units *units, uint64_t address)
{
	Dwarf_Die root;

	if (!units->begun)
		begin(units);
	if (!find_listed(units, address, &root) && !find_unlisted(units, address, &root))
		return NULL;

	uint64_t *known = map_slot(&units->unit_at, (uintptr_t)root.addr, 0);
	if (!*known)
		*known = (uintptr_t)unit_read(units, &root);
	return (struct unit *)(uintptr_t)*known;
}

bool unit_find_function(const struct units *units, struct unit *unit, uint64_t address,
			Dwarf_Die *function)
{
	if (die_index_find(&unit->functions, address, function))
		return true;
	if (unit->searched_everywhere)
		return false;
	unit->searched_everywhere = true;
	index_functions(units, unit);
	return die_index_find(&unit->functions, address, function);
}

void units_print_split_files(struct units *units, FILE *stream)
{
	Dwarf_Die root;
	uint64_t id;

	if (!units->begun)
		begin(units);
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(units->handle.dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		scoped(free_pointer) char *path =
			skeleton_id(&root, &id) ? split_file_path(units->image, &root) : NULL;
		if (path && !strchr(path, '\n'))
			fprintf(stream, "%016" PRIx64 " %s\n", id, path);
	}
}

void units_release(struct units *units)
{
	for (size_t i = 0; i < units->unit_at.capacity; i++) {
		if (units->unit_at.entries[i].first == MAP_VACANT)
			continue;
		struct unit *unit = (struct unit *)(uintptr_t)units->unit_at.entries[i].value;
		die_index_release(&unit->functions);
		vector_release(&unit->subprograms);
		map_release(&unit->never_returning);

		free(unit);
	}
	for (size_t i = 0; i < units->lines_of.capacity; i++) {
		if (units->lines_of.entries[i].first == MAP_VACANT)
			continue;
		struct unit_lines *lines =
			(struct unit_lines *)(uintptr_t)units->lines_of.entries[i].value;
		line_table_release(&lines->table);
		free(lines);
	}
	map_release(&units->lines_of);
	map_release(&units->unit_at);
	address_index_release(&units->listed);
	die_index_release(&units->index);
	kept_splits_release(&units->kept_splits);
	dwarf_handle_release(&units->handle);
	dwarf_handle_release(&units->shared_handle);
}
