/* Telling kinds of file apart. */
#pragma once

#include "base/macros.h"
#include "base/text.h"

/* Whether `path` is a file that holds the text `signature` at `offset`. */
bool has_signature(const char *path, size_t offset, const char *signature);

bool ends_with(const char *name, const char *suffix);
