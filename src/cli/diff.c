#include "report/diff/diff.h"

#include <string.h>

#include "cli/input_options.h"
#include "cli/request_options.h"
#include "view/comparison_page.h"
#include "view/page.h"

enum {
	EXIT_OVER_LIMIT = 3
};

enum {
	FAIL_ABOVE,
	SCALING,
	VIEW,
	OUTPUT,
	FIRST_REQUEST_OPTION,
	FIRST_INPUT_OPTION = FIRST_REQUEST_OPTION + REQUEST_OPTION_COUNT
};

static const char *scaling_name(size_t index)
{
	return index == 0 ? "strong" : index == 1 ? "weak" : NULL;
}

static const struct option_row options[] = {
	[FAIL_ABOVE] = { "fail-above", 0, "PERCENT",
			 "exit with 3 if the total grew more, beyond noise" },
	[SCALING] = { "scaling", 0, "KIND", "strong or weak: charge the loss to code",
		      scaling_name },
	[VIEW] = { "view", 'v', "VIEW", "one of the views below", diff_view_name },
	[OUTPUT] = { "output", 'o', "PAGE.html", "also write a page to explore it in" },
	REQUEST_OPTION_ROWS,
	INPUT_OPTION_ROWS,
};

static struct diff_request request;
static struct input_options input;
static enum scaling scaling;
static const char *page_path;

static struct error *set_option(size_t index, const char *argument)
{
	size_t kind;

	switch (index) {
	case FAIL_ABOVE:
		request.has_limit = true;
		return option_percentage("fail-above", argument, 1e6, &request.limit);
	case SCALING:
		TRY(option_choice(&options[index], argument, &kind));
		scaling = SCALING_STRONG + kind;
		return NULL;
	case VIEW:
		return diff_set_view(&request, argument);
	case OUTPUT:
		page_path = argument;
		request.needs_sums = true;
		return page_check_path(page_path);
	default:
		return index < FIRST_INPUT_OPTION
			       ? request_set_option(&request.shared, index - FIRST_REQUEST_OPTION,
						    argument)
			       : input_set_option(&input, index - FIRST_INPUT_OPTION, argument);
	}
}

/* Leaves only the inputs among the operands. */
static void add_run(struct comparison *comparison, char **operands, int index, size_t side)
{
	operands[comparison->run_count] = operands[index];
	comparison->runs[comparison->run_count++] =
		(struct compared_run){ operands[index], .side = side };
}

static struct error *read_operands(struct comparison *comparison, int count, char **operands)
{
	size_t side = 0;

	for (int i = 0; i < count; i++) {
		if (count == 2 || strcmp(operands[i], "vs") != 0)
			add_run(comparison, operands, i, side);
		else if (side++ || !i || i == count - 1)
			return error_new("'vs' stands once, between the old runs and the new");
	}
	if (count < 2)
		return error_new("name at least two inputs to compare");
	if (side && scaling)
		return error_new("--scaling groups the runs by their size, and takes no 'vs'");
	comparison->runs[1].side |= count == 2;
	comparison->scaling = scaling ?: !side && count > 2 ? SCALING_INFER : SCALING_NONE;
	return NULL;
}

static int compare(struct comparison *comparison, char **paths)
{
	scoped(result_list_release) result_list results = { 0 };
	struct error *err = input_load_all(&results, paths, comparison->run_count, &input);

	if (err)
		return error_report(err, EXIT_BAD_INPUT);
	for (size_t i = 0; i < comparison->run_count; i++) {
		derived_store_sums(&results.items[i]);
		comparison->runs[i].result = &results.items[i];
	}
	err = diff_compare(comparison, &request);
	if (err)
		return error_report(err, EXIT_BAD_USAGE);
	err = diff_write(comparison, &request, &(struct output){ stdout, screen_of(stdout) });
	if (!err && page_path)
		err = comparison_page_write(comparison, &request, page_path);
	if (!err && diff_exceeds_limit(comparison, &request))
		return EXIT_OVER_LIMIT;
	if (!err && request.has_limit)
		err = diff_require_whole_runs(comparison);
	return err ? error_report(err, EXIT_BAD_INPUT) : 0;
}

static int execute(int count, char **operands)
{
	scoped(free_pointer) struct compared_run *runs = allocate(count, sizeof *runs);
	scoped(comparison_release) struct comparison comparison = { runs };
	struct error *err = diff_complete(&request) ?: read_operands(&comparison, count, operands);

	return err ? verb_reject(&diff_verb, err) : compare(&comparison, operands);
}

static void print_views(FILE *stream)
{
	print_meanings(stream, diff_view_name, diff_view_help);
}

const struct verb diff_verb = {
	.name = "diff",
	.operands = "BEFORE AFTER | BEFORE... vs AFTER... | SIZE...",
	.description =
		"Shows what changed between two runs, by function and call path, also across\n"
		"rebuilds and rank counts, and tells changes from noise. With 'vs', each side is\n"
		"the mean of repeated runs. Given runs of several sizes, it shows which code\n"
		"keeps the program from scaling.",
	.options = options,
	.option_count = COUNT_OF(options),
	.examples = "tarry diff before after\n"
		    "tarry diff before after -o changes.html\n"
		    "tarry diff main-* vs patch-* --fail-above 5\n"
		    "tarry diff before after --view top-down --metric waiting\n"
		    "tarry diff --scaling strong on-4 on-16 on-64",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Views",
	.print_list = print_views,
};
