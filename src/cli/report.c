#include "report/report.h"
#include "cli/input_options.h"

enum {
	VIEW,
	METRIC,
	DETAIL,
	FORMAT,
	RANK,
	THREAD,
	SUBTREE,
	THRESHOLD,
	DEPTH,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[VIEW] = { "view", 'v', "VIEW", "one of the views below" },
	[METRIC] = { "metric", 'm', "ID", "what to count; the metrics view lists the ids" },
	[DETAIL] = { "detail", 'd', "LEVEL", "functions, loops or lines (text: loops)" },
	[FORMAT] = { "format", 'f', "FORMAT", "text, tsv, csv, json or folded" },
	[RANK] = { "rank", 'r', "LIST", "only these ranks, like 0,2-5" },
	[THREAD] = { "thread", 't', "LIST", "only these threads of each rank" },
	[SUBTREE] = { "subtree", 's', "NAME", "only this function or loop and what it calls" },
	[THRESHOLD] = { "threshold", 0, "PERCENT", "leave out rows below this share" },
	[DEPTH] = { "depth", 0, "N", "show at most N levels of a tree" },
	INPUT_OPTION_ROWS,
};

static struct request request;
static struct input_options input;

static struct error *set_threshold(const char *argument)
{
	char *end;
	double percent = strtod(argument, &end);

	if (end == argument || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		return error_new("--threshold takes a percentage from 0 to 100, not '%s'",
				 argument);
	request.threshold = percent / 100;
	request.has_threshold = true;
	return NULL;
}

static struct error *set_option(size_t index, const char *argument)
{
	long depth;

	switch (index) {
	case VIEW:
		return request_set_view(&request, argument);
	case METRIC:
		request.metric = argument;
		return NULL;
	case DETAIL:
		return request_set_detail(&request, argument);
	case FORMAT:
		return request_set_format(&request, argument);
	case RANK:
		return ranges_parse(&request.ranks, argument);
	case THREAD:
		return ranges_parse(&request.threads, argument);
	case SUBTREE:
		request.subtree = argument;
		return NULL;
	case THRESHOLD:
		return set_threshold(argument);
	case DEPTH:
		TRY(option_integer("depth", argument, 1, INT32_MAX, &depth));
		request.depth = depth;
		return NULL;
	default:
		return input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	}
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
	for (size_t i = 0; view_name(i); i++)
		fprintf(stream, "  %-15s%s\n", view_name(i), view_help(i));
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
