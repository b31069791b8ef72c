/* Telling apart the names of one table that shorten to the same, as instances of a template do. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* A name stands in many rows, so it is shortened once. */
struct known_name {
	char *full, *shortest; /* without parameters; with two scopes and no template arguments */
	size_t family;
};

/* Names that shorten to the same. */
struct name_family {
	VECTOR(const char *) members; /* in full */
};

/* All zero is empty. Names are known by their address, so they must outlive this. */
struct name_families {
	VECTOR(struct known_name) names;
	VECTOR(struct name_family) families;
	struct map name_numbers;   /* address -> index, plus 1 */
	struct map family_numbers; /* hash of the shortest form -> index, plus 1 */
};

void name_families_add(struct name_families *all, const char *name);
void name_families_release(struct name_families *all);

/* A name that was added, without its parameters. */
const char *name_families_full(const struct name_families *all, const char *name);

/*
 * The short form of a name that was added. If it has relatives, what sets it apart stays, as far
 * as `width` allows. The caller frees the text, which may still be too wide.
 */
char *name_families_shorten(const struct name_families *all, const char *name, size_t width);
