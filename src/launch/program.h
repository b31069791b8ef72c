/* Finding the program, and telling whether a library can be preloaded into it. */
#pragma once

#include "base/error.h"

/* Searches as a shell does. On failure errno is ENOENT if there is no such file. */
struct error *program_find(const char *name, char **path);

/* Why the loader will not preload into this program, or NULL if it should. */
const char *program_obstacle(const char *path);
