/* The files of an OTF2 archive, and what libotf2 does not check about them. */
#pragma once

#include <otf2/otf2.h>

#include "base/error.h"

struct archive {
	char *anchor;
	char *stem; /* the anchor's path less its suffix */
};

/* `path` is an anchor, or a directory with just one. */
struct error *archive_find(struct archive *archive, const char *path);
void archive_release(struct archive *archive);

/* Each thread needs a reader of its own. The library stays silent: see archive_complaint(). */
struct error *archive_open_reader(const struct archive *archive, OTF2_Reader **reader);
void archive_close_reader(OTF2_Reader **reader);

/* Why the calling thread's latest call to the library failed. */
const char *archive_complaint(void);

enum file_state {
	FILE_MISSING,
	FILE_TRUNCATED,
	FILE_WHOLE
};

/* The library decodes whatever its buffer holds beyond a truncated file, so ask first. */
enum file_state archive_file_state(const char *path);

/* The number of events that the file holds whole. */
uint64_t archive_count_events(const char *path, enum file_state state, uint64_t chunk_size);

/* `suffix` is "evt" or "def". The caller frees it. */
char *archive_location_path(const struct archive *archive, uint64_t location, const char *suffix);
