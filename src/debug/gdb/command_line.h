/* Putting tarry before the program in a launcher's command line. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) word_list;

/*
 * Fills `words`, up to a final NULL, with `command` and the words of `agent` before each program in
 * it; or where the user has written "tarry debug". `has_launcher` tells if they do not come first.
 */
struct error *command_line_insert(word_list *words, char *const *command, const word_list *agent,
				  bool *has_launcher);
