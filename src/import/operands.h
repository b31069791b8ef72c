/* From what a user typed to the one path that importers take. */
#pragma once

#include "base/error.h"

/*
 * Gives one path, for the caller to free, that stands for all operands. "-" is standard input, and
 * one that names no file may be a glob. Only PerfSuite's reports can be several.
 */
struct error *inputs_gather(char **path, char *const *operands, size_t count);
