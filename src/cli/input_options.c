#include "cli/input_options.h"

#include "import/operands.h"

struct error *input_set_option(struct input_options *options, size_t index, const char *argument)
{
	struct analysis_options *analysis = &options->analysis;
	long jobs;

	switch (index) {
	case INPUT_JOBS:
		TRY(option_integer("jobs", argument, 1, JOB_LIMIT, &jobs));
		analysis->jobs = options->import.jobs = jobs;
		break;
	case INPUT_SEARCH_PATH:
		vector_push(&options->import.search_paths, argument);
		break;
	case INPUT_BINARY:
		options->import.binary = argument;
		break;
	case INPUT_DERIVE:
		options->formulas.is_strict = true;
		return definitions_add(&options->formulas, argument, NULL);
	case INPUT_METRIC_FILE:
		return definitions_load(&options->formulas, argument);
	case INPUT_TIME_CORRECT:
		analysis->time_correction = TIME_CORRECT_ALWAYS;
		break;
	case INPUT_NO_TIME_CORRECT:
		analysis->time_correction = TIME_CORRECT_NEVER;
		break;
	case INPUT_CLASSIC:
		analysis->classic = true;
		break;
	case INPUT_NO_CAUSES:
		analysis->skip_causes = true;
		break;
	case INPUT_NO_CRITICAL_PATH:
		analysis->skip_critical_path = true;
		break;
	case INPUT_CHECK:
		options->check = true;
		break;
	}
	return NULL;
}

int input_operand(const struct verb *verb, int count, char **operands, char **path)
{
	struct error *err = count ? inputs_gather(path, operands, count) : input_find_newest(path);

	if (err && count > 1)
		return verb_reject(verb, err);
	return err ? verb_fail(verb, err, EXIT_BAD_INPUT) : 0;
}
