#pragma once

#include "base/vector.h"

typedef VECTOR(char) byte_vector;

/*
 * Reads a small file of /proc or /sys, whose size is not known beforehand. The contents end in an
 * extra zero, and are empty if the file cannot be read.
 */
PRINTF_LIKE(1, 2) byte_vector system_file_read(const char *path_format, ...);

/* Its first line. The caller frees it. */
char *system_file_line(const char *path);
