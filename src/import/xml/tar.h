/* Finds the members of a tar archive in place. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/string_pool.h"

/* All zero is empty. */
struct tar {
	struct string_pool names;
	struct map positions; /* name -> position + 1 */
	VECTOR(struct cursor) members;
};

/*
 * Checksums are not looked at: Cube 4.8 wrote wrong ones, for which libarchive refuses the whole
 * file. Members are known by their base names.
 */
struct error *tar_open(struct tar *tar, const uint8_t *bytes, size_t size);
void tar_release(struct tar *tar);

/* `at` is NULL if there is no such member. */
struct cursor tar_member(struct tar *tar, const char *name);
