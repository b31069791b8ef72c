/* From an INPUT of any kind to its result, analysing only when that is needed. */
#pragma once

#include "analysis/analyze.h"
#include "host/formula.h"
#include "import/import.h"

/* All zero is the default. */
struct input_options {
	struct import_options import;
	struct analysis_options analysis;
	struct definitions_given formulas;
	bool check; /* an inconsistent result is an error */
};

/* The experiment in the current directory that started last. The caller frees the name. */
struct error *input_find_newest(char **path);

/*
 * Fills `result`, which is fresh from result_init(). An experiment's stored result is used if it
 * is current. Otherwise a new one is made, and kept if the experiment may be written to.
 */
struct error *input_load(struct result *result, const char *path,
			 const struct input_options *options);

typedef VECTOR(struct result) result_list;

struct error *input_load_all(result_list *results, char *const *paths, size_t count,
			     const struct input_options *options);
void result_list_release(result_list *results);

/* Opens the events without analysing them, as import_trace() does. A result has none. */
struct error *input_open(struct trace *trace, struct result *result, const char *path,
			 const struct input_options *options);

/* Analyses anew and keeps nothing. A result without its data is an error. */
struct error *input_replay(struct result *result, const char *path,
			   const struct input_options *options);

/*
 * Analyses anew and stores the result in `output`, which must be new or empty, or else, if
 * that is NULL, in the experiment itself. If there is a `crew`, its members meet there and share
 * the work, and only the leader has the result.
 */
struct error *input_analyze(struct result *result, const char *path, const char *output,
			    const struct input_options *options, struct crew *crew);
