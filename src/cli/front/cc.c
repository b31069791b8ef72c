#include <errno.h>
#include <unistd.h>

#include "cli/verb.h"
#include "filter/load.h"
#include "instrument/compiler.h"
#include "launch/launch.h"

enum {
	OPTION_FILTER,
	OPTION_NO_FUNCTIONS,
	OPTION_SHOW
};

static const struct option_row rows[] = {
	[OPTION_FILTER] = { "filter", 0, "FILE", "leave out what this Score-P filter excludes" },
	[OPTION_NO_FUNCTIONS] = { "no-functions", 0, NULL,
				  "only provide the APIs for regions and counting" },
	[OPTION_SHOW] = { "show", 0, NULL, "print the compiler's command line, and stop" },
};

static const char *filter_path;
static bool only_shows, functions = true;

static struct error *set_option(size_t index, const char *argument)
{
	if (index == OPTION_FILTER)
		filter_path = argument;
	else if (index == OPTION_NO_FUNCTIONS)
		functions = false;
	else
		only_shows = true;
	return NULL;
}

static int execute(int count, char **command)
{
	scoped(filter_release) struct filter filter = { 0 };
	scoped(text_list_release) text_list line = { 0 };

	if (!count)
		return verb_reject(&cc_verb, error_new("no compiler to run"));
	struct error *err = filter_path ? filter_load(&filter, filter_path) : NULL;
	if (err)
		return error_report(err, EXIT_BAD_INPUT);
	errno = 0;
	err = compiler_instrument(&line, command, filter, functions);
	if (err)
		return error_report(err, errno == ENOENT ? EXIT_NOT_FOUND : EXIT_BAD_INPUT);

	for (char **word = line.items; only_shows && *word; word++)
		printf("%s%c", *word, word[1] ? ' ' : '\n');
	if (only_shows)
		return 0;
	execvp(line.items[0], line.items);
	return error_report(error_errno("cannot run %s", command[0]), EXIT_CANNOT_RUN);
}

const struct verb cc_verb = {
	.name = "cc",
	.operands = "COMPILER [ARGUMENT]...",
	.description =
		"Compiles or links with instrumentation, so that 'tarry run' counts and times\n"
		"every function that is not inlined. It also provides <tarry/regions.h>, the\n"
		"Fortran module tarry, the SCOREP_USER macros, and the counting calls of tarry\n"
		"and of PerfSuite. The program still runs without 'tarry run'.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "tarry cc mpicc -O2 -g app.c -o app\n"
		    "make CC='tarry cc gcc' FC='tarry cc gfortran'\n"
		    "cmake -DCMAKE_CXX_COMPILER_LAUNCHER='tarry;cc' .\n"
		    "tarry cc --filter scorep.filter g++ -O2 -c solver.cpp",
	.operands_end_options = true,
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
