/* The importers of profiles that need no library. Each *_decode() reads a file's contents. */
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "import/import.h"

/* Lines of `frame;frame;frame weight`. */
bool folded_recognises(const char *path, const struct stat *status);
struct error *folded_import(struct result *result, const char *path,
			    const struct import_options *options);
struct error *folded_decode(struct result *result, struct mapped_file file);

/* What a program built with -pg leaves. */
bool gmon_recognises(const char *path, const struct stat *status);
struct error *gmon_import(struct result *result, const char *path,
			  const struct import_options *options);
/* With addresses for names. */
struct error *gmon_decode_alone(struct result *result, struct mapped_file file);

/* A database of version 4, named by any of its files. */
bool hpctoolkit_recognises(const char *path, const struct stat *status);
struct error *hpctoolkit_import(struct result *result, const char *path,
				const struct import_options *options);
struct error *hpctoolkit_decode(struct result *result, struct mapped_file meta,
				struct mapped_file profiles);

/* One profile.N.C.T, a directory of them, or one of MULTI__METRIC directories. */
bool tau_recognises(const char *path, const struct stat *status);
struct error *tau_import(struct result *result, const char *path,
			 const struct import_options *options);
/* `first` if the location has no other file: each metric's file repeats the calls. */
struct error *tau_decode(struct result *result, struct mapped_file file, location_id location,
			 bool first);
