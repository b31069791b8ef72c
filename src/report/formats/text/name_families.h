/* Telling apart the names of one table that shorten to the same, as instances of a template do. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* Names that shorten to the same, without their parameters. */
struct name_family {
	VECTOR(char *) members;
};

/* All zero is empty. */
struct name_families {
	VECTOR(struct name_family) all;
	struct map numbers; /* hash of the short name -> family, plus 1 */
};

void name_families_add(struct name_families *families, const char *name);
void name_families_release(struct name_families *families);

/*
 * The short form of a name that was added. If it has relatives, what sets it apart stays, as far
 * as `width` allows. The caller frees the text, which may still be too wide.
 */
char *name_families_shorten(const struct name_families *families, const char *name, size_t width);
