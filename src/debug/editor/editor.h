/* Lines from the terminal, with editing and history. A plug-in, for libedit's sake. */
#pragma once

#include "base/error.h"

enum editor_event {
	EDITOR_KEY,    /* standard input can be read */
	EDITOR_NEWS,   /* there is something to print */
	EDITOR_CANCEL, /* the line is to be given up */
};

struct editor_client {
	void *context;
	const char *history_path; /* or NULL */
	const char *(*prompt)(void *context);
	enum editor_event (*wait)(void *context);
	void (*print_news)(void *context);
	/* `line` is NULL if it was given up. Returns false to end. */
	bool (*take_line)(void *context, const char *line);
};

/* Returns once the client or the input ends. */
struct error *editor_run(const struct editor_client *client);
