/* The commands of `tarry debug`. What is none of them goes to gdb as it is. */
#pragma once

#include <stdio.h>

#include "debug/gdb/session.h"

enum command_outcome {
	COMMAND_DONE,
	COMMAND_STEPPED, /* an empty line should repeat it */
	COMMAND_FAILED,
	COMMAND_QUITS
};

enum command_outcome command_execute(struct session *session, const char *line);

void commands_print_help(FILE *stream);
