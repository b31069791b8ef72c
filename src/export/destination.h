/* Where an export goes. What is there is replaced only on purpose, and only by a whole export. */
#pragma once

#include "base/file.h"

/* All zero is closed. */
struct destination {
	FILE *stream;	  /* NULL for a directory */
	const char *path; /* where the data goes for now */
	struct output_file file;
	bool is_device, is_directory, created;
};

/*
 * An existing file must be empty or start with `signature`, and may not be part of `input`. "-" is
 * standard output. That, a pipe or a device is written directly, unless the writer `seeks`.
 */
struct error *destination_open_file(struct destination *destination, const char *path,
				    const char *input, const char *signature, bool seeks);

/* It must be new or empty. */
struct error *destination_open_directory(struct destination *destination, const char *path);

struct error *destination_commit(struct destination *destination);

/* Removes what was written, unless it was committed. */
void destination_release(struct destination *destination);
