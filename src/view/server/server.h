/* Serves the page on the loopback interface, to whoever has its random address. A plug-in. */
#pragma once

#include "report/input.h"

struct serving {
	const struct result *result;
	const char *input; /* read again for the timeline's full detail; may be NULL */
	const struct input_options *options;
	uint16_t port; /* 0 for any that is free */
};

/* Prints the address, and serves until the process is interrupted or terminated. */
struct error *server_run(const struct serving *serving);
