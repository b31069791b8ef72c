/*
 * The outlines that have been made for a binary. Where DWARF makes them costly, they are kept
 * between runs under $XDG_CACHE_HOME/tarry, in a file named after the build id. That file is only
 * ever a short cut: if it cannot be read or written, nothing else changes.
 */
#pragma once

#include "base/file.h"
#include "base/map.h"
#include "binary/image.h"
#include "binary/outline.h"

struct cache {
	char *path; /* NULL if nothing is kept between runs */
	struct mapped_file file;
	struct map outlines;		/* start of a piece -> const struct outline * */
	VECTOR(struct outline *) fresh; /* made in this run */
	uint64_t fresh_cost_ns, fresh_size;
};

void cache_open(struct cache *cache, const struct image *image);

/* NULL if there is none. An outline holds until the cache is released. */
const struct outline *cache_find(struct cache *cache, uint64_t start);

/* Takes over an outline that took `cost_ns` to make. */
void cache_add(struct cache *cache, struct outline *outline, uint64_t cost_ns);

/* Writes the file anew, if that costs less than making the fresh outlines did. */
void cache_save(struct cache *cache);
void cache_release(struct cache *cache);
