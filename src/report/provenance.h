/* Telling whether a stored result still belongs to an experiment's data. */
#pragma once

#include "report/input.h"

/* What a look at an experiment's directory tells, without reading the data. */
struct survey {
	uint64_t stamp; /* changes whenever a file that measuring writes does */
	uint64_t bytes;
	size_t data_files;
	bool growing; /* the job seems to be running */
};

struct survey experiment_survey(const char *directory);

/* Unlike the stamp, this survives copying. It reads all the data. */
uint64_t experiment_digest(const char *directory, const struct survey *survey);

/* Covers this very build of tarry and each option that can change a result. */
uint64_t recipe_of(const struct input_options *options);

/* Whether a recipe, of any build and with any search paths, has these options of analysis. */
bool recipe_has_options(uint64_t recipe, const struct input_options *options);

/* Whether a binary or source that the result has drawn on is gone, or has changed since the run. */
bool result_outlives_its_files(const struct result *result);
