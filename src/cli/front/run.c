#include "cli/front/counter_options.h"
#include "filter/load.h"
#include "launch/launch.h"

enum {
	OPTION_OUTPUT,
	OPTION_QUIET,
	OPTION_HANG_AFTER,
	OPTION_END_ON,
	OPTION_RATE,
	OPTION_FILTER,
	OPTION_TRACE,
	OPTION_NO_THROTTLE,
	OPTION_TRACE_BUDGET,
	FIRST_COUNTER_OPTION
};

static const char *ending_name(size_t index)
{
	static const char *const names[] = { "deadlock", "hang", NULL };
	return names[index];
}

static const struct option_row rows[] = {
	[OPTION_OUTPUT] = { "output", 'o', "DIR",
			    "the experiment directory, which must not exist yet" },
	[OPTION_QUIET] = { "quiet", 'q', NULL, "say nothing, and leave the analysis for later" },
	[OPTION_HANG_AFTER] = { "hang-after", 0, "SECONDS",
				"explain a job that makes no progress that long" },
	[OPTION_END_ON] = { "end-on", 0, "WHAT",
			    "then end it, on a proven 'deadlock' or any 'hang'", ending_name },
	[OPTION_RATE] = { "rate", 0, "HZ", "samples per CPU second and thread (250; up to 10000)" },
	[OPTION_FILTER] = { "filter", 0, "FILE",
			    "leave out the regions that a Score-P filter excludes" },
	[OPTION_TRACE] = { "trace", 0, NULL, "keep each enter and exit of instrumented code" },
	[OPTION_NO_THROTTLE] = { "no-throttle", 0, NULL,
				 "go on timing tiny, hot instrumented functions" },
	[OPTION_TRACE_BUDGET] = { "trace-budget", 0, "MIB",
				  "data per rank after which calls are only summed" },
	COUNTER_OPTION_ROWS,
};

static struct counter_options counting;
static struct launch_options options = { .rate_hz = DEFAULT_RATE_HZ };

static struct error *set_option(size_t index, const char *argument)
{
	long number;
	size_t ending;

	if (index >= FIRST_COUNTER_OPTION)
		return counter_set_option(&counting, index - FIRST_COUNTER_OPTION, argument);
	switch (index) {
	case OPTION_OUTPUT:
		options.directory = argument;
		return NULL;
	case OPTION_QUIET:
		options.quiet = true;
		return NULL;
	case OPTION_HANG_AFTER:
		return option_seconds(rows[index].name, argument, &options.hang_after_ns);
	case OPTION_END_ON:
		TRY(option_choice(&rows[index], argument, &ending));
		options.hang_ending = END_ON_DEADLOCK + ending;
		return NULL;
	case OPTION_FILTER:
		filter_release(&options.regions.filter);
		return filter_load(&options.regions.filter, argument);
	case OPTION_TRACE:
		options.regions.traces = true;
		return NULL;
	case OPTION_NO_THROTTLE:
		options.regions.never_throttles = true;
		return NULL;
	case OPTION_TRACE_BUDGET:
		TRY(option_integer(rows[index].name, argument, 1, INT32_MAX, &number));
		options.trace_budget_mib = number;
		return NULL;
	default:
		TRY(option_integer(rows[index].name, argument, 1, HIGHEST_RATE_HZ, &number));
		options.rate_hz = number;
		return NULL;
	}
}

static int run_group(const struct counter_group *group, const char *directory, void *command)
{
	struct launch_options of_group = options;

	of_group.counters = group;
	of_group.directory = directory;
	return launch(&of_group, command);
}

static int execute(int count, char **command)
{
	if (!count)
		return verb_reject(&run_verb, error_new("no program to run"));
	if (options.hang_ending && !options.hang_after_ns)
		return verb_reject(&run_verb, error_new("--end-on needs --hang-after"));
	if (counting.plan.timer_rate_hz)
		options.rate_hz = counting.plan.timer_rate_hz;

	struct error *err = counter_options_complete(&counting, options.rate_hz, options.quiet);
	return err ? report_once_per_job(err, EXIT_OWN_FAILURE)
		   : groups_run(&counting.groups, options.directory, run_group, command);
}

const struct verb run_verb = {
	.name = "run",
	.operands = "[--] PROGRAM [ARGUMENT]...",
	.description =
		"Runs a program as it is, samples its call stacks and records its MPI calls. All\n"
		"processes of one launch land in one new experiment directory.\n\n"
		"Input, output and exit status are the program's own. tarry's own failures exit\n"
		"with 125; 126 means that the program cannot be run, 127 that it was not found.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "mpirun -n 4 tarry run ./app input.dat\n"
		    "srun tarry run -o before ./app\n"
		    "tarry run mpirun -n 4 ./app\n"
		    "tarry run -e cycles -e PAPI_L2_TCM@10000 ./app\n"
		    "srun tarry run --hang-after 300 --end-on deadlock ./app\n"
		    "tarry run --rate 2000 python3 script.py",
	.operands_end_options = true,
	.bad_usage_status = EXIT_OWN_FAILURE,
	.report_error = report_once_per_job,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Presets",
	.print_list = counter_print_presets,
};
