/* What takes more than libc to answer is asked of `tarry info` in the analysis program. */
#pragma once

#include "base/suggest.h"
#include "base/system_file.h"

/* Where that program is, for a caller that is not in PREFIX/bin. The text must last. */
void helper_set_path(const char *path);

/* Runs `tarry info OPTION -- OPERAND...` on `input`, which may be NULL, and gives its output. */
struct error *helper_ask(const char *option, const name_list *operands, const byte_vector *input,
			 byte_vector *answer);

/*
 * Reads a user's file of lines. If it is XML, the lines are what `tarry info OPTION` makes of it.
 */
struct error *helper_read_lines(const char *path, const char *option, byte_vector *text);
