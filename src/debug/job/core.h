/* Portraits from core files. */
#pragma once

#include "base/file.h"
#include "debug/job/job.h"

/*
 * Adds the core's process to the job, with what is left of it if the core is cut short or its
 * binaries are gone. `name` is for warnings. `programs` are files to try for those that have moved.
 */
struct error *core_portray(struct job *job, const struct mapped_file *file, const char *name,
			   const struct import_options *options, const char *const *programs);

/* Whether the file is an ELF program or library. */
bool core_is_binary(const struct mapped_file *file);
