/* PerfSuite writes a file for each thread, and its users pipe them or name many at once. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* A file that starts so lists paths, each after a zero byte. */
#define PERFSUITE_LIST_SIGNATURE "PerfSuite reports"

bool perfsuite_recognises(const char *path, const struct stat *status);

/*
 * Gives one path, for the caller to free, that stands for all operands. "-" is standard input, and
 * one that names no file may be a glob. Only PerfSuite's reports can be several.
 */
struct error *inputs_gather(char **path, char *const *operands, size_t count);
