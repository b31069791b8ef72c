/* Cube 4 profiles (.cubex), as Score-P, Scalasca and Cube's own tools write them. */
#pragma once

#include "import/import.h"

struct error *cube_import(struct result *result, const char *path,
			  const struct import_options *options);

/* The same, of a file's contents. */
struct error *cube_decode(struct result *result, const uint8_t *bytes, size_t size);
