#include "cli/input_options.h"
#include "cli/request_options.h"

enum {
	VIEW,
	FIRST_REQUEST_OPTION,
	FIRST_INPUT_OPTION = FIRST_REQUEST_OPTION + REQUEST_OPTION_COUNT
};

static const struct option_row options[] = {
	[VIEW] = { "view", 'v', "VIEW", "one of the views below", view_name },
	REQUEST_OPTION_ROWS,
	INPUT_OPTION_ROWS,
};

static struct request request;
static struct input_options input;

static struct error *set_option(size_t index, const char *argument)
{
	if (index == VIEW)
		return request_set_view(&request, argument);
	if (index < FIRST_INPUT_OPTION)
		return request_set_option(&request, index - FIRST_REQUEST_OPTION, argument);
	return input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
}

static int execute(int operand_count, char **operands)
{
	scoped(free_pointer) char *path = NULL;
	struct error *err = request_complete(&request);
	int status = err ? verb_reject(&report_verb, err)
			 : input_operand(&report_verb, operand_count, operands, &path);
	if (status)
		return status;

	scoped(result_release) struct result result;
	result_init(&result);
	err = input_load(&result, path, &input);
	if (err)
		return error_report(err, EXIT_BAD_INPUT);

	struct output output = { stdout, screen_of(stdout) };
	err = report_write(&result, &request, &output);
	return err ? error_report(err, ferror(stdout) ? EXIT_BAD_INPUT : EXIT_BAD_USAGE) : 0;
}

static void print_views(FILE *stream)
{
	print_meanings(stream, view_name, view_help);
}

const struct verb report_verb = {
	.name = "report",
	.operands = "[INPUT]",
	.description =
		"Tells where time goes, who waits for whom, and why. INPUT is an experiment\n"
		"(default: the newest one here), a result, or another tool's trace or\n"
		"profile. It is analysed if it has not been yet.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry report\n"
		    "tarry report --view top-down --rank 0 --subtree solve\n"
		    "tarry report --view flat --metric waiting --detail lines\n"
		    "tarry report traces.otf2 --format tsv > all.tsv",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Views",
	.print_list = print_views,
};
