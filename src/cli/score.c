#include "report/score/score.h"

#include <errno.h>
#include <string.h>

#include "cli/input_options.h"
#include "filter/load.h"
#include "report/view.h"

enum {
	REGIONS,
	FILTER,
	COUNTERS,
	MANGLED,
	SORT,
	GENERATE,
	WHERE,
	OUTPUT,
	FORMAT,
	FIRST_INPUT_OPTION
};

static const struct option_row options[] = {
	[REGIONS] = { "regions", 'r', NULL, "list each region, after the groups" },
	[FILTER] = { "filter", 'f', "FILE", "show what this Score-P filter would leave" },
	[COUNTERS] = { "counters", 'c', "N", "allow for N counters" },
	[MANGLED] = { "mangled", 'm', NULL, "list regions by their linker's names" },
	[SORT] = { "sort", 's', "KEY", "maxbuffer, totaltime, timepervisit, visits or name",
		   score_order_name },
	[GENERATE] = { "generate", 'g', NULL, "propose a filter, in initial_scorep.filter" },
	[WHERE] = { "where", 0, "KEY=VALUE,...", "propose those regions that meet all of these" },
	[OUTPUT] = { "output", 'o', "FILE", "propose it in this new file" },
	[FORMAT] = { "format", 0, "FORMAT", "text, tsv, csv or json", format_name },
	INPUT_OPTION_ROWS,
};

static struct input_options input;
static struct request request;
static struct score_layout layout;
static struct score_conditions conditions = USUAL_SCORE_CONDITIONS;
static size_t order;
static const char *filter_path, *proposal_path;
static long counters;

static struct error *set_option(size_t index, const char *argument)
{
	layout.lists_regions |= index == REGIONS || index == MANGLED || index == SORT;
	layout.shows_symbols |= index == MANGLED;
	if (index == OUTPUT || (!proposal_path && (index == GENERATE || index == WHERE)))
		proposal_path = index == OUTPUT ? argument : "initial_scorep.filter";
	switch (index) {
	case FILTER:
		layout.has_filter = true;
		filter_path = argument;
		return NULL;
	case COUNTERS:
		return option_integer(options[index].name, argument, 0, 1000, &counters);
	case SORT:
		return option_choice(&options[index], argument, &order);
	case WHERE:
		return score_conditions_parse(&conditions, argument);
	case FORMAT:
		return strcmp(argument, "folded") == 0
			       ? error_new("--format takes %s", options[index].help)
			       : request_set_format(&request, argument);
	default:
		return index < FIRST_INPUT_OPTION
			       ? NULL
			       : input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	}
}

/* A filter is meant to be edited, so one that is there stays. */
static struct error *propose(const struct score *score)
{
	FILE *stream = fopen(proposal_path, "wxe");

	if (!stream)
		return errno == EEXIST
			       ? error_new("%s exists; remove it, or name another file with -o",
					   proposal_path)
			       : error_errno("cannot write %s", proposal_path);
	size_t count = score_propose(stream, score, &conditions);
	if (ferror(stream) | fclose(stream)) {
		struct error *err = error_errno("cannot write %s", proposal_path);
		remove(proposal_path);
		return err;
	}
	say("wrote %s, which excludes %zu region%s", proposal_path, count, count == 1 ? "" : "s");
	return NULL;
}

static struct error *score_input(const char *path)
{
	scoped(filter_release) struct filter filter = { 0 };
	scoped(result_release) struct result result;
	scoped(score_release) struct score score = { 0 };
	scoped(document_release) struct document document = { &result.tree };

	result_init(&result);
	if (filter_path)
		TRY(filter_load(&filter, filter_path));
	TRY(input_load(&result, path, &input));
	score_compute(&score, &result, filter, counters);
	score_sort(&score, order);
	if (proposal_path)
		TRY(propose(&score));
	score_describe(&document, &score, layout);
	if (!result.regions.count && !result_cells(&result, METRIC_VISITS).count)
		vector_push(&document.warnings,
			    "No region was counted; build the program with 'tarry cc'.");
	if (result.facts.incomplete)
		vector_push(&document.warnings,
			    "The run is incomplete, and a whole one would take more.");
	/* In a file or pipe each region keeps to its line, so that its name can be searched for. */
	struct output output = { stdout, screen_of(stdout) };
	output.screen.width = output.screen.unknown ? UINT16_MAX : output.screen.width;
	return format_write(request.format, &document, &output);
}

static int execute(int operand_count, char **operands)
{
	scoped(free_pointer) char *path = NULL;
	int status = input_operand(&score_verb, operand_count, operands, &path);
	if (status)
		return status;

	struct error *err =
		(request.format ? NULL : request_set_format(&request, "text")) ?: score_input(path);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

const struct verb score_verb = {
	.name = "score",
	.operands = "[INPUT]",
	.description =
		"Estimates what 'tarry run --trace' would write and cost, from an experiment or a\n"
		"Score-P profile. It previews a filter, and proposes one. The keys of --where are\n"
		"bufferpercent (at least; 1), timepervisit (at most, in microseconds; 1),\n"
		"bufferabsolute (at least, in MB), visits (at least) and type (usr, com or both).",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry score -r\n"
		    "tarry score -r -f my.filter profile.cubex\n"
		    "tarry score --where timepervisit=5,visits=100000 -o new.filter",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
