/* Where tarry goes among the operands, which for scan may start with a launcher. */
#pragma once

#include "switch/translate.h"

/* Gives the operands with `tarry` before each program, or before all. `line` ends in NULL. */
struct error *launch_line(text_list *line, const struct translation *translation,
			  const text_list *tarry);
