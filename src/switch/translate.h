/* From another tool's command line and variables to tarry's. */
#pragma once

#include "base/error.h"
#include "base/text_list.h"
#include "switch/rules.h"

struct translation {
	const struct rule *tool;
	char *verb;
	text_list options, operands; /* the operands end in NULL */
	char *output_prefix;
	char *standard_output; /* a file for what the verb prints */
	bool also_prints, only_shows, drops_operands, wants_help;
};

/* `translation` has its tool and is otherwise zero. `arguments` ends in NULL. */
struct error *translate(struct translation *translation, char **arguments);
void translation_release(struct translation *translation);
