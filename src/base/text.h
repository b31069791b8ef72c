/* Looking at strings, and taking them apart in place. */
#pragma once

#include <string.h>

#include "base/macros.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Splits off the next line, without a comment after '#' and outer spaces. NULL at the end. */
char *next_line(char **rest, char **comment);

/* Cuts the spaces off both ends, in place. */
char *trim_spaces(char *text);
