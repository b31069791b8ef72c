/* Writes an experiment by hand, one stream after another. A tick is a nanosecond unless stated. */
#pragma once

#include <stdio.h>

#include "format/chunk.h"
#include "format/encode.h"
#include "imported.h"

/* The ticks at which every recording starts; the functions here take times since then. */
#define RECORDING_START UINT64_C(1000000)

struct recording {
	char *directory, *file_path;
	const char *launch; /* that the next file claims; at first the manifest's */
	FILE *file;
	struct chunk_header header; /* of the next chunk */
	uint8_t payload[CHUNK_PAYLOAD_LIMIT], *at;
	struct record_history history;
	uint32_t path_count;
	uint64_t latest_request, open_call;
};

/* A scratch directory with a manifest. */
struct recording *recording_new(void);
void recording_free(struct recording **recording);

/* Declares a recording `r`, and `in` for its import. */
#define FIXTURE                                                       \
	scoped(recording_free) struct recording *r = recording_new(); \
	scoped(imported_release) struct imported in = { 0 }

/* Starts a file, and in it the collector's stream, with no anchors yet. */
void record_collector(struct recording *r, const char *host, uint64_t launcher_rank_plus_1);
/* The same, with anchors at 0 and `end`, and an outcome of success at `end`. */
void record_file(struct recording *r, const char *host, uint64_t end);

void record_thread(struct recording *r, uint32_t process, uint32_t thread, uint64_t time);
void record_device_log(struct recording *r, uint32_t process, uint32_t thread);
/* Starts thread 0 of a process. */
void record_process(struct recording *r, uint32_t process, uint64_t time, const char *program,
		    struct record_fields fields);
/* Makes the process a rank, with the world as group 1. */
void record_rank(struct recording *r, uint32_t rank, uint32_t size, uint64_t world);

/* In a timed kind, the first field is the time. */
void record_plain(struct recording *r, enum record_kind kind, struct record_fields fields);
void record_bytes(struct recording *r, enum record_kind kind, struct record_fields fields,
		  const void *bytes, size_t size);

/* These return the new path. */
uint32_t record_code(struct recording *r, uint32_t parent, uint32_t module, uint64_t address);
uint32_t record_name(struct recording *r, uint32_t parent, enum path_role role, const char *name);

void record_enter(struct recording *r, uint64_t time, uint32_t path);
void record_leave(struct recording *r, uint64_t time);
void record_sample(struct recording *r, uint64_t time, uint32_t path, uint64_t cpu_us);
void record_end(struct recording *r, uint64_t time, enum thread_end how);

/* Writes what is pending as a chunk, and returns where in the file that starts. */
long record_flush(struct recording *r);
void record_new_block(struct recording *r, uint64_t time);
/* Inverts one byte of the current file. */
void record_damage(struct recording *r, long position);

/* Closes the file and returns the directory. */
const char *recording_finish(struct recording *r);
