/* The command line that puts gdb before each rank's program. */
#pragma once

#include "launch/launcher_line.h"

/*
 * Fills `words`, up to a final NULL, with `command` and the words of `agent` before each program in
 * it; or where the user has written "tarry debug". `has_launcher` tells if they do not come first.
 */
struct error *command_line_insert(word_list *words, char *const *command, const word_list *agent,
				  bool *has_launcher);
