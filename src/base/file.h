/* Whole-file reading and all-or-nothing writing. */
#pragma once

#include <dirent.h>
#include <stdio.h>

#include "base/error.h"

struct mapped_file {
	const uint8_t *bytes; /* NULL if the file is empty */
	size_t size;
};

/* Maps a regular file for reading. It keeps no descriptor. */
struct error *mapped_file_open(struct mapped_file *file, const char *path);
void mapped_file_release(struct mapped_file *file);

/* A file that appears under its name only once it is complete. */
struct output_file {
	FILE *stream;
	char *path, *draft_path;
};

struct error *output_file_open(struct output_file *file, const char *path);
/* Reports any write error on the stream, else replaces the file of that name. */
struct error *output_file_commit(struct output_file *file);
/* Removes the draft unless it was committed. */
void output_file_release(struct output_file *file);

/* For scoped(): closes a descriptor unless it is negative. */
void descriptor_release(const int *descriptor);

/* For scoped(): closes a directory unless it is NULL. */
static inline void listing_release(DIR **listing)
{
	if (*listing)
		closedir(*listing);
}

/* Processes that fill a directory together keep their own files in one below it. */
#define WORK_DIRECTORY_PREFIX ".tarry-work-"
bool is_work_directory(const char *name);

/* Makes a directory, or accepts one that is empty but for those. */
struct error *directory_claim(const char *path, bool *created);

/* $TMPDIR, or else a place on disk: /tmp is often held in memory. */
const char *temporary_directory(void);

/* A new file there that has no name. Returns its descriptor, or -1 and sets errno. */
int temporary_file_open(void);

/* Whether the file lies among the system's own libraries. */
bool is_system_library(const char *path);
