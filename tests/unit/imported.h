/* An input after import, with its events as text that a test can compare. */
#pragma once

#include "import/import.h"

struct imported {
	struct result result;
	struct trace trace;
	char *text;
};

/* Fails the test if the import does. `options` may be NULL. */
void imported_open(struct imported *imported, const char *path,
		   const struct import_options *options);
void imported_release(struct imported *imported);

/* Checks that the import fails with a message that has `words`. */
void assert_refused(const char *path, const char *words);

/* Checks that exactly one warning has `words`. */
void assert_warns(const struct imported *imported, const char *words);

/*
 * One line per event, such as "100 enter main;MPI_Send" or "100 send to 1 tag 7 bytes 8". Call
 * paths leave loops and lines out. Requests are numbered from 1 as they appear. The text holds
 * until the next call.
 */
const char *imported_events(struct imported *imported, location_id location);

/* "rank.thread" and any label, for each location. The text holds until the next call. */
const char *imported_locations(struct imported *imported);

/* A new empty directory. */
char *scratch_directory(void);
/* For scoped(): removes it with all that it holds. */
void scratch_remove(char **directory);
