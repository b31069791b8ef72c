/* Breakpoints, watchpoints and log points, under one numbering for all the gdbs. */
#pragma once

#include "debug/gdb/session.h"

/* If the latest command has made one, numbers it and tells the user. Returns whether it did. */
bool breakpoints_adopt(struct session *session, const inferior_list *chosen, const char *command);

/* Gives gdb's command for `log ARGUMENTS`, for the caller to free. */
struct error *breakpoints_log_command(const char *arguments, char **command);

/* Sends a command whose arguments start with the session's numbers, like "delete 2 3". */
struct error *breakpoints_send(struct session *session, const inferior_list *chosen,
			       const char *verb, const char *arguments, bool takes_one);

void breakpoints_print(const struct session *session, const inferior_list *chosen);
