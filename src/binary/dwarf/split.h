/* Split DWARF: the binary has a skeleton of each unit, and a .dwo file has the rest. */
#pragma once

#include "base/map.h"
#include "binary/image.h"

/* The way to the .dwo files that an experiment has kept. For one thread; all zero is the start. */
struct kept_splits {
	struct dwarf_file stand_ins;
	struct dwarf_handle handle;
	struct map offsets; /* (0, unit's id) -> where its stand-in has its entry */
};

/*
 * Finds the root of the part that belongs to `skeleton`: in the file that an experiment keeps
 * beside its copy of the binary, or else where the compiler left it.
 */
bool split_find(struct kept_splits *kept, const struct image *image, Dwarf_Die *skeleton,
		Dwarf_Die *root);
void kept_splits_release(struct kept_splits *kept);

/* The id that a unit shares with its split part. False if it is no skeleton. */
bool skeleton_id(Dwarf_Die *unit, uint64_t *id);

/* Where the compiler left the part, or NULL if it has replaced it since. The caller frees it. */
char *split_file_path(const struct image *image, Dwarf_Die *skeleton);
