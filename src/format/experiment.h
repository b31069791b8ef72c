/* The files of an experiment directory. docs/format.md describes them. */
#pragma once

#include "base/error.h"

enum {
	EXPERIMENT_VERSION = 1
};

#define EXPERIMENT_MANIFEST "manifest"
#define EXPERIMENT_DATA_SUFFIX ".data"	 /* one file per collector or, in a large job, machine */
#define EXPERIMENT_BINARIES "binaries"	 /* the program's own, named by experiment_binary_name() */
#define EXPERIMENT_DEBUG_SUFFIX ".debug" /* after that name, for its separate debug file */
#define EXPERIMENT_STARTED "started"	 /* one byte per collector whose program has started */
#define EXPERIMENT_FINISHED "finished"	 /* one byte per collector that has closed its file */
#define EXPERIMENT_REQUESTS "requests"	 /* to the collectors of a running job */
#define EXPERIMENT_HANG "hang.txt"	 /* what --hang-after has said */
#define EXPERIMENT_RESULT "result"	 /* left by analysis */

/* Names that start with a dot are what editors and copying tools leave behind. */
bool experiment_is_data_file(const char *name);

/* The size of EXPERIMENT_STARTED or EXPERIMENT_FINISHED; 0 if it is not there. */
uint64_t experiment_count_marks(const char *directory, const char *name);

struct manifest {
	char *launch;  /* the same in all processes of one launch, and in no other */
	char *command; /* quoted as for a shell */
	char *job;     /* the batch system's name and job id, or "" */
	uint64_t start_unix_ns;
	uint32_t collector_count; /* as the launcher announced; 0 if unknown */
};

/* Fails if `directory` is no experiment, or one of a newer format. That still gives its start. */
struct error *manifest_read(struct manifest *manifest, const char *directory);

struct error *manifest_write(const struct manifest *manifest, const char *directory);
void manifest_release(struct manifest *manifest);

/* What identifies the contents of a binary: its build id or, if it has none, size and mtime. */
struct binary_identity {
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t file_size, mtime_ns;
};

struct record;

/* Takes a RECORD_MODULE apart. `identity` points into the record. Returns its path, or NULL. */
char *experiment_module_path(const struct record *module, struct binary_identity *identity);

/* The name of a binary's copy in EXPERIMENT_BINARIES. The caller frees it. */
char *experiment_binary_name(const struct binary_identity *identity);

/* Where the .dwo file of a unit is kept beside the binary's `copy`. The caller frees it. */
char *experiment_split_dwarf_path(const char *copy, uint64_t unit_id);
