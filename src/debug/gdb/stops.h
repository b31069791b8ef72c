/* Telling the user why and where ranks have stopped. */
#pragma once

#include "debug/gdb/session.h"

bool stops_are_untold(const struct session *session);

/* Prints the new stops. A rank that stopped in a library is given the program's own frame. */
void stops_tell(struct session *session);

/* Prints the state of each. */
void stops_print_status(const inferior_list *inferiors);
