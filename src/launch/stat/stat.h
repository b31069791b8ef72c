/* `tarry stat`: count a whole program from outside. Nothing is loaded into it. */
#pragma once

#include "launch/counting.h"
#include "launch/stat/summary.h"

struct stat_options {
	const char *directory; /* NULL to keep nothing, unless the ranks of a job need to meet */
	enum breakdown breakdown;
	bool quiet;
};

/* Returns the status to exit with. If the program died of a signal, this process dies of it too. */
int stat_program(const struct stat_options *options, const group_list *groups, char **command);
