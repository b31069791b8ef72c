#include "export/export.h"
#include "base/suggest.h"
#include "cli/input_options.h"
#include "report/report.h"

enum {
	TO,
	OUTPUT,
	METRIC,
	DETAIL,
	FORCE,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[TO] = { "to", 't', "FORMAT", "one of the formats below", export_format_name },
	[OUTPUT] = { "output", 'o', "PATH", "the file, or a new directory; - for standard output" },
	[METRIC] = { "metric", 'm', "ID", "for a format that holds just one" },
	[DETAIL] = { "detail", 'd', "LEVEL", "functions (the default), loops or lines",
		     detail_name },
	[FORCE] = { "force", 0, NULL, "replace a file even if it is of another kind" },
	INPUT_OPTION_ROWS,
};

static struct export_request request;
static bool has_format;

static struct error *set_option(size_t index, const char *argument)
{
	size_t detail;

	switch (index) {
	case TO:
		has_format = true;
		return find_name("format", argument, export_format_name, &request.format);
	case OUTPUT:
		request.output = argument;
		return NULL;
	case METRIC:
		request.metric = argument;
		return NULL;
	case DETAIL:
		TRY(find_name("detail", argument, detail_name, &detail));
		request.detail = detail;
		return NULL;
	case FORCE:
		request.force = true;
		return NULL;
	default:
		return input_set_option(&request.input, index - FIRST_INPUT_OPTION, argument);
	}
}

static struct error *check_options(void)
{
	if (!has_format)
		return error_new("name a format with --to");
	if (!request.output)
		return error_new("name the output with -o");
	return export_check(&request);
}

static int execute(int operand_count, char **operands)
{
	scoped(free_pointer) char *path = NULL;
	struct error *err = check_options();
	int status = err ? verb_reject(&export_verb, err)
			 : input_operand(&export_verb, operand_count, operands, &path);
	if (status)
		return status;

	err = export_input(path, &request);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

static void print_formats(FILE *stream)
{
	print_meanings(stream, export_format_name, export_format_help);
}

const struct verb export_verb = {
	.name = "export",
	.operands = "[INPUT] --to FORMAT -o PATH",
	.description =
		"Writes INPUT (default: the newest experiment here) in another tool's format.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry export --to perfetto -o run.pftrace\n"
		    "tarry export --to cube -o run.cubex --detail loops\n"
		    "tarry export profile.cubex --to speedscope --metric visits -o visits.json",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Formats",
	.print_list = print_formats,
};
