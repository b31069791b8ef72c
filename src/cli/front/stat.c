#include "launch/stat/stat.h"

#include "cli/front/counter_options.h"
#include "launch/launch.h"

enum {
	OPTION_OUTPUT,
	OPTION_QUIET,
	OPTION_PER,
	FIRST_COUNTER_OPTION
};

static const char *part_name(size_t index)
{
	static const char *const names[] = { "rank", "process", "thread", NULL };
	return names[index];
}

static const struct option_row rows[] = {
	[OPTION_OUTPUT] = { "output", 'o', "DIR", "also keep the counts, as a new experiment" },
	[OPTION_QUIET] = { "quiet", 'q', NULL, "print nothing" },
	[OPTION_PER] = { "per", 0, "PART", "add a row for each rank, process or thread",
			 part_name },
	COUNTER_OPTION_ROWS,
};

static struct stat_options options;
static struct counter_options counting;

static struct error *set_option(size_t index, const char *argument)
{
	size_t part;

	switch (index) {
	case OPTION_OUTPUT:
		options.directory = argument;
		return NULL;
	case OPTION_QUIET:
		options.quiet = true;
		return NULL;
	case OPTION_PER:
		TRY(option_choice(&rows[index], argument, &part));
		options.breakdown = PER_RANK + part;
		return NULL;
	default:
		return counter_set_option(&counting, index - FIRST_COUNTER_OPTION, argument);
	}
}

static struct error *check_formulas(const struct counter_plan *plan)
{
	scoped(vector_release) name_list counters = { 0 };
	scoped(formulas_release) formula_list formulas = { 0 };

	vector_each(counter, &plan->counters)
		vector_push(&counters, counter->name);
	return summary_bind(&formulas, &plan->formulas, &counters);
}

static struct error *complete(void)
{
	if (!counting.plan.counters.count)
		TRY(plan_add_preset(&counting.plan, DEFAULT_PRESET));
	TRY(counter_options_complete(&counting, 0, options.quiet));
	return counting.plan.formulas.is_strict ? check_formulas(&counting.plan) : NULL;
}

static int execute(int count, char **command)
{
	if (!count)
		return verb_reject(&stat_verb, error_new("no program to run"));

	struct error *err = complete();
	return err ? report_once_per_job(err, EXIT_OWN_FAILURE)
		   : stat_program(&options, &counting.groups, command);
}

const struct verb stat_verb = {
	.name = "stat",
	.operands = "[--] PROGRAM [ARGUMENT]...",
	.description =
		"Counts events in a program, with all its threads and children, and prints them\n"
		"on standard error with derived metrics and the resources used. Without events it\n"
		"takes the preset " DEFAULT_PRESET ". Exit statuses are as for 'tarry run'.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "tarry stat ./app\n"
		    "tarry stat -e cycles,PAPI_DP_OPS --per thread ./app\n"
		    "mpirun -n 4 tarry stat --preset cache -o counts ./app\n"
		    "tarry stat -e page-faults --derive 'touched=page-faults*4096' ./app",
	.operands_end_options = true,
	.bad_usage_status = EXIT_OWN_FAILURE,
	.report_error = report_once_per_job,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Presets",
	.print_list = counter_print_presets,
};
