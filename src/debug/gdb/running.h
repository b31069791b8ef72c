/* Letting ranks run, and waiting for them only as long as they can get anywhere. */
#pragma once

#include "debug/gdb/session.h"

/* Resumes the ranks that stand with one of gdb's commands. Returns false if none took it. */
bool running_resume(struct session *session, const inferior_list *chosen, const char *command,
		    bool is_step);

/*
 * Waits until each has stopped, has ended or is blocked, and tells the user. If `limit_ns` is not
 * 0, it waits just that long for those that run, blocked or not. Ctrl-C stops all.
 */
void running_await(struct session *session, const inferior_list *chosen, uint64_t limit_ns);
