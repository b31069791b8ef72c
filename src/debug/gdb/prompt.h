/* Reading commands. Meanwhile the session goes on, and tells the user what happens. */
#pragma once

#include "debug/gdb/session.h"

/* Executes the lines of a script. Returns false if it quits; counts the commands that fail. */
bool prompt_run_script(struct session *session, int descriptor, unsigned *failures);

/* The same for one line. */
bool prompt_run_line(struct session *session, const char *line, unsigned *failures);

/* Executes what is typed at the terminal, until the user quits. */
struct error *prompt_converse(struct session *session);
