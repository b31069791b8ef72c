#include "binary/dwarf/split.h"

#include <dwarf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text_buffer.h"
#include "format/experiment.h"

bool skeleton_id(Dwarf_Die *unit, uint64_t *id)
{
	uint8_t type;

	return !dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, id, NULL, NULL) &&
	       type == DW_UT_skeleton;
}

/* DWARF 5 took these attributes over from GNU's extension of DWARF 4, under new numbers. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned standard, unsigned gnu,
			       Dwarf_Attribute *found)
{
	return dwarf_attr(die, standard, found) ?: dwarf_attr(die, gnu, found);
}

/* libdw compares the unit's id, but compilers keep that when only the code has changed. */
char *split_file_path(const struct image *image, Dwarf_Die *skeleton)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(either(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	struct stat status;

	if (!name)
		return NULL;
	scoped(free_pointer) char *path = *name == '/' || !directory
						  ? text_copy(name)
						  : text_format("%s/%s", directory, name);
	if (stat(path, &status) == 0 && timespec_ns(status.st_mtim) > image->file.mtime_ns)
		return NULL;
	return take(&path);
}

/*
 * libdw opens a .dwo file only by the name in a skeleton. So a kept one is reached through a
 * stand-in: a DWARF 4 unit that differs from the real skeleton in that name.
 */
struct __attribute__((packed)) stand_in {
	uint32_t length;
	uint16_t version;
	uint32_t abbreviations;
	uint8_t address_size, abbreviation;
	uint64_t id, low_pc;
	uint32_t addr_base, ranges_base;
	/* The name of the file follows. */
};

#define TWO_BYTE_ULEB(number) ((number) % 0x80 + 0x80), ((number) / 0x80)

/* clang-format off */
static const uint8_t stand_in_abbreviations[] = {
	1, DW_TAG_compile_unit, DW_CHILDREN_no,
	TWO_BYTE_ULEB(DW_AT_GNU_dwo_id), DW_FORM_data8,
	DW_AT_low_pc, DW_FORM_addr,
	TWO_BYTE_ULEB(DW_AT_GNU_addr_base), DW_FORM_sec_offset,
	TWO_BYTE_ULEB(DW_AT_GNU_ranges_base), DW_FORM_sec_offset,
	TWO_BYTE_ULEB(DW_AT_GNU_dwo_name), DW_FORM_string,
	0, 0, 0,
};
/* clang-format on */

static void add_stand_in(text_buffer *units, Dwarf_Die *skeleton, uint64_t id, const char *path)
{
	Dwarf_Attribute attribute;
	Dwarf_Word addr_base = 0, ranges_base = 0;
	Dwarf_Addr low_pc = 0;

	dwarf_lowpc(skeleton, &low_pc);
	dwarf_formudata(either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute),
			&addr_base);
	dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute), &ranges_base);
	struct stand_in unit = { .length = sizeof unit - sizeof unit.length + strlen(path) + 1,
				 .version = 4,
				 .address_size = sizeof low_pc,
				 .abbreviation = 1,
				 .id = id,
				 .low_pc = low_pc,
				 .addr_base = addr_base,
				 .ranges_base = ranges_base };
	buffer_add(units, (const char *)&unit, sizeof unit);
	buffer_add(units, path, strlen(path) + 1);
}

/* For all units at once, as they share the sections that must be copied. */
static void make_stand_ins(struct kept_splits *kept, const struct image *image, Dwarf *dwarf)
{
	scoped(free_pointer) char *copy = realpath(image->file.path, NULL);
	scoped(vector_release) text_buffer units = { 0 };
	Dwarf_Die root;
	uint64_t id;

	for (Dwarf_CU *unit = NULL;
	     copy && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
		if (!skeleton_id(&root, &id))
			continue;
		scoped(free_pointer) char *path = experiment_split_dwarf_path(copy, id);
		*map_slot(&kept->offsets, 0, id) =
			units.count + offsetof(struct stand_in, abbreviation);
		add_stand_in(&units, &root, id, path);
	}

	struct cursor sections[DEBUG_SECTION_COUNT] = {
		[DEBUG_INFO] = cursor_over(buffer_text(&units), units.count),
		[DEBUG_ABBREV] = cursor_over(stand_in_abbreviations, sizeof stand_in_abbreviations),
		[DEBUG_ADDR] = image->dwarf.sections[DEBUG_ADDR],
		[DEBUG_RANGES] = image->dwarf.sections[DEBUG_RANGES],
	};
	kept->stand_ins.file = image->dwarf.file;
	dwarf_file_compose(&kept->stand_ins, sections);
	kept->handle = dwarf_file_begin(&kept->stand_ins);
}

static bool follow_skeleton(Dwarf_Die *skeleton, Dwarf_Die *root)
{
	return !dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, root, NULL, NULL, NULL) && root->addr;
}

static bool find_kept(struct kept_splits *kept, const struct image *image, Dwarf_Die *skeleton,
		      Dwarf_Die *root)
{
	Dwarf_Die stand_in;
	uint64_t id;
	scoped(free_pointer) char *path =
		skeleton_id(skeleton, &id) ? experiment_split_dwarf_path(image->file.path, id)
					   : NULL;

	if (!path || access(path, F_OK))
		return false;
	if (!kept->stand_ins.prepared)
		make_stand_ins(kept, image, dwarf_cu_getdwarf(skeleton->cu));
	const uint64_t *offset = map_find(&kept->offsets, 0, id);
	return offset && dwarf_offdie(kept->handle.dwarf, *offset, &stand_in) &&
	       follow_skeleton(&stand_in, root);
}

bool split_find(struct kept_splits *kept, const struct image *image, Dwarf_Die *skeleton,
		Dwarf_Die *root)
{
	if (find_kept(kept, image, skeleton, root))
		return true;
	scoped(free_pointer) char *path = split_file_path(image, skeleton);
	return path && follow_skeleton(skeleton, root);
}

void kept_splits_release(struct kept_splits *kept)
{
	dwarf_handle_release(&kept->handle);
	dwarf_file_release(&kept->stand_ins);
	map_release(&kept->offsets);
}
