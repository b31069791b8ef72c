/* Getting a gdb onto each rank. All are stopped afterwards. */
#pragma once

#include "debug/gdb/session.h"
#include "launch/inspect/family.h"

/* Runs the command up to main, each rank under gdb. `input` is the job's, or NULL for none. */
struct error *start_job(struct session *session, const char *gdb, char *const *command,
			const char *input);

/* Attaches to the processes and the ranks below them. */
struct error *start_attached(struct session *session, const char *gdb, const pid_list *roots);

/* What the launcher runs as a rank: joins the session and becomes gdb. Returns only on failure. */
struct error *start_rank(const char *meeting, const char *gdb, char *const *command);
