/* A directory of its own for a result. It is claimed before the work, which may take long. */
#pragma once

#include "report/input.h"

struct result_directory {
	const char *path;
	bool unused; /* it was made here, and holds nothing yet */
};

/* `path` must be new or empty. */
struct error *result_directory_claim(struct result_directory *directory, const char *path);
struct error *result_directory_fill(struct result_directory *directory, const struct result *result,
				    const struct input_options *options);
/* Removes it if it is unused. */
void result_directory_release(struct result_directory *directory);
