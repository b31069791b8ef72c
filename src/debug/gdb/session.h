/* One gdb for each rank, and what each has said. All lines are served in one loop. */
#pragma once

#include <signal.h>

#include "base/error.h"
#include "base/text_list.h"
#include "debug/gdb/meeting.h"
#include "debug/gdb/mi.h"
#include "model/ranges.h"

/*
 * The signal that stops a running rank. gdb's own would be SIGINT, which kills the program if it is
 * still pending when gdb has let go.
 */
#define STOP_SIGNAL "SIGWINCH"

/* The output of a log point is between these. */
#define LOG_BEGIN '\037'
#define LOG_END '\036'

enum inferior_state {
	INFERIOR_STOPPED,
	INFERIOR_RUNNING,
	INFERIOR_GONE
};

struct library {
	uint64_t start, end;
	char *path;
};

/* A rank, as gdb would call it. Times are on CLOCK_MONOTONIC. */
struct inferior {
	uint32_t rank;
	int line;	    /* to its gdb, or -1 */
	pid_t pid, own_gdb; /* on its machine; and the gdb, if that is our child */
	enum inferior_state state;
	text_buffer unread, log;
	text_buffer complaint; /* of gdb, while it runs */
	VECTOR(struct library) libraries;

	/* The latest command. */
	uint64_t awaited_token; /* 0 once it is answered */
	struct mi_record reply, new_breakpoint;
	text_buffer console;

	struct mi_record stop;	/* until the user is told of it */
	char *status;		/* what the user was told */
	struct map breakpoints; /* (gdb's number, 0) -> the session's */
	bool wants_stop, is_stepping;

	/* While it is thought to be blocked: where, since when, and gdb's breakpoint after that. */
	char *blocking_call;
	uint64_t blocked_ns, sentinel;
	unsigned idle_looks;
};

typedef VECTOR(struct inferior *) inferior_list;

struct session {
	inferior_list inferiors; /* by rank */
	bool is_attached;
	range_list focus;      /* the ranks that commands go to; empty for all */
	text_list breakpoints; /* their descriptions, by number less 1 */

	struct meeting meeting;
	pid_t launcher;		/* until it has been waited for */
	int forwarded[2];	/* its output and its errors, or -1 */
	text_buffer pending[2]; /* for our own two, until it is time to print */
	uint64_t last_token, news_ns;
};

/* The user has pressed Ctrl-C; or has told us to end, which also sets the first. */
extern volatile sig_atomic_t session_interrupted, session_terminated;

void session_init(struct session *session);

/* Kills the ranks that it started, and lets go of those that it attached to. */
void session_release(struct session *session);

struct inferior *session_add(struct session *session, uint32_t rank, int line);

/*
 * Takes what the gdbs and the launcher have written, waiting that long for the first of it. Returns
 * true if `also`, a descriptor or -1, can be read.
 */
bool session_listen(struct session *session, int timeout_ms, int also);

/* Prints the program's output and the lines of log points. */
void session_flush(struct session *session);

/* Sends a command of GDB/MI, unless that gdb has yet to answer the one before. */
PRINTF_LIKE(3, 4)
void session_send(struct session *session, struct inferior *inferior, const char *format, ...);

/* The same for a command of gdb's own prompt. */
void session_send_console(struct session *session, struct inferior *inferior, const char *command);

/* Waits for the replies, unless the user interrupts or all are silent for long. */
void session_await(struct session *session, const inferior_list *inferiors);

/* Sends one command of GDB/MI to all, and waits. */
void session_ask(struct session *session, const inferior_list *inferiors, const char *command);

/* Stops those that run, and waits for that. */
void session_stop(struct session *session, const inferior_list *inferiors);

/* NULL if the latest command succeeded. */
const char *inferior_failure(const struct inferior *inferior);

void inferior_unblock(struct inferior *inferior);

/* Whether it stopped only because it was asked to. */
bool inferior_was_interrupted(const struct inferior *inferior);

/* Those of a list that are in that state. The caller releases the result. */
inferior_list inferiors_in(const inferior_list *inferiors, enum inferior_state state);
