/* Commands that only stand for one of those in rules.def. */
#pragma once

#include "base/error.h"
#include "base/text_list.h"

/*
 * Gives the command line that `command` stands for, or a copy of it; both end in NULL. A compiler
 * wrapper that is turned off stands for the compiler alone, which `is_compiler` then tells.
 */
struct error *alias_expand(text_list *line, char **command, bool *is_compiler);

/* Splits `text` at its spaces. */
void add_each_word(text_list *line, const char *text);
