/* `tarry cc`: a compiler's command line, with instrumentation added. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "filter/filter.h"

/* It owns its words, and ends in NULL. */
typedef VECTOR(char *) command_line;

/*
 * `command` is a compiler or an MPI wrapper, and its arguments. If it cannot be started, errno
 * says why. With a filter, the result holds only for this process and what it executes.
 */
struct error *compiler_instrument(command_line *line, char **command, struct filter filter);

void command_line_release(command_line *line);
