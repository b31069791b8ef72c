#include "base/plugin.h"
#include "cli/input_options.h"
#include "view/page.h"
#include "view/server/server.h"

enum {
	OUTPUT,
	PORT,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[OUTPUT] = { "output", 'o', "PAGE.html", "write one file that needs nothing else" },
	[PORT] = { "port", 'p', "N", "serve on this port (default: any that is free)" },
	INPUT_OPTION_ROWS,
};

static const char *page_path;
static long port;
static struct input_options input;

static struct error *set_option(size_t index, const char *argument)
{
	switch (index) {
	case OUTPUT:
		page_path = argument;
		return NULL;
	case PORT:
		return option_integer("port", argument, 1, UINT16_MAX, &port);
	default:
		return input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	}
}

static struct error *show(const char *path)
{
	scoped(result_release) struct result result;

	result_init(&result);
	if (page_path)
		TRY(page_check_path(page_path));
	TRY(input_load(&result, path, &input));
	if (page_path)
		return page_write(&result, NULL, page_path);
	return PLUGIN_CALL("server", server_run, &(struct serving){ &result, path, &input, port });
}

static int execute(int operand_count, char **operands)
{
	scoped(free_pointer) char *path = NULL;
	int status = page_path && port
			     ? verb_reject(&view_verb,
					   error_new("-o writes a file, so it takes no --port"))
			     : input_operand(&view_verb, operand_count, operands, &path);
	if (status)
		return status;

	struct error *err = show(path);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

const struct verb view_verb = {
	.name = "view",
	.operands = "[INPUT]",
	.description =
		"Shows findings, call trees, source, ranks and the timeline in a browser. INPUT\n"
		"is anything that 'tarry report' reads (default: the newest experiment here).\n"
		"Without -o the page is served to this machine alone, and its timeline zooms\n"
		"down to single events.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry view\n"
		    "tarry view before -o before.html\n"
		    "tarry view traces.otf2 --port 8400",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
