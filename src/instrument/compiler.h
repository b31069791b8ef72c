/* `tarry cc`: a compiler's command line, with instrumentation added. */
#pragma once

#include "base/error.h"
#include "base/text_list.h"
#include "filter/filter.h"

/*
 * `command` is a compiler or an MPI wrapper, and its arguments. If it cannot be started, errno
 * says why. With a filter, the result holds only for this process and what it executes.
 * Without `functions` it only provides the API. `line` ends in NULL.
 */
struct error *compiler_instrument(text_list *line, char **command, struct filter filter,
				  bool functions);
