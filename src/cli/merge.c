#include "analysis/compare/merge.h"

#include "analysis/check.h"
#include "cli/input_options.h"
#include "report/result_directory.h"

enum {
	OUTPUT,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[OUTPUT] = { "output", 'o', "DIR", "a new directory for the result" },
	INPUT_OPTION_ROWS,
};

static const char *output;
static struct input_options input;

static struct error *set_option(size_t index, const char *argument)
{
	if (index >= FIRST_INPUT_OPTION)
		return input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	output = argument;
	return NULL;
}

static struct error *merge(size_t count, char **paths)
{
	scoped(result_directory_release) struct result_directory directory = { 0 };
	scoped(result_list_release) result_list runs = { 0 };
	scoped(result_release) struct result merged;

	result_init(&merged);
	TRY(result_directory_claim(&directory, output));
	TRY(input_load_all(&runs, paths, count, &input));
	TRY(results_merge(&merged, runs.items, paths, count));
	if (input.check)
		TRY(result_check(&merged));
	return result_directory_fill(&directory, &merged, &input);
}

static int execute(int operand_count, char **operands)
{
	if (operand_count < 2)
		return verb_reject(&merge_verb, error_new("name at least two inputs to merge"));
	if (!output)
		return verb_reject(&merge_verb, error_new("give -o DIR for the result"));

	struct error *err = merge(operand_count, operands);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

const struct verb merge_verb = {
	.name = "merge",
	.operands = "INPUT INPUT... -o DIR",
	.description =
		"Makes one result of repeated runs, or of runs that counted different events.\n"
		"Each value is the mean over the runs that measured it. DIR is then an INPUT.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry merge run-1 run-2 run-3 -o mean",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
