#include "cli/input_options.h"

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

static int execute(int operand_count, char **operands)
{
	scoped(free_pointer) char *path = NULL;
	int status = input_operand(&analyze_verb, operand_count, operands, &path);
	if (status)
		return status;

	scoped(result_release) struct result result;
	result_init(&result);
	struct error *err = input_analyze(&result, path, output, &input);
	if (err)
		return error_report(err, EXIT_BAD_INPUT);
	vector_each(warning, &result.warnings)
		say("%s", tree_text(&result.tree, *warning));
	return 0;
}

const struct verb analyze_verb = {
	.name = "analyze",
	.operands = "[INPUT]",
	.description =
		"Finds the waits, their causes and the critical path, and stores the result in\n"
		"DIR, which is then an INPUT itself, or else in the experiment. 'tarry report'\n"
		"does this on demand.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry analyze --jobs 16\n"
		    "tarry analyze traces.otf2 -o analysed --classic",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
