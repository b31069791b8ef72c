#include "cli/input_options.h"
#include "debug/judge.h"
#include "launch/inspect/freeze.h"

enum {
	FULL,
	FORMAT,
	SEARCH_PATH,
	HANG_AFTER
};

static const struct option_row rows[] = {
	[FULL] = { "full", 0, NULL, "also show the frames inside calls of MPI and libc" },
	[FORMAT] = { "format", 0, "FORMAT", "text (default), json, tsv or csv", format_name },
	[SEARCH_PATH] = { "search-path", 0, "DIR", "also look there for binaries" },
	[HANG_AFTER] = { "hang-after", 0, "SECONDS" }, /* speak only of a new hang */
};

static struct stacks_options options;
static struct request request;
static uint64_t hang_after_ns;

static struct error *set_option(size_t index, const char *argument)
{
	switch (index) {
	case FULL:
		options.is_full = true;
		return NULL;
	case FORMAT:
		TRY(request_set_format(&request, argument));
		return request.format->write == write_folded
			       ? error_new("stacks have no weights to fold")
			       : NULL;
	case SEARCH_PATH:
		vector_push(&options.import.search_paths, argument);
		return NULL;
	default:
		return option_seconds(rows[index].name, argument, &hang_after_ns);
	}
}

static int execute(int count, char **operands)
{
	scoped(subject_release) struct subject subject = { 0 };
	scoped(free_pointer) char *newest = NULL;
	int status = 0;
	struct error *err = request_complete(&request);

	freeze_ask_for_precedence();
	options.format = request.format;
	if (!err && !count && (err = input_find_newest(&newest))) {
		error_free(err);
		return verb_reject(&stacks_verb,
				   error_new("name a process, a core file or an experiment"));
	}
	err = err ?: subject_parse(&subject, count ? operands : (char *[]){ newest, NULL });
	if (!err && hang_after_ns && !subject.experiment)
		return verb_reject(&stacks_verb, error_new("--hang-after needs an experiment"));
	if (!err)
		err = hang_after_ns ? judge_job(&subject, &options, hang_after_ns, &status)
				    : stacks_print(&subject, &options);
	return err ? error_report(err, status ?: EXIT_BAD_INPUT) : status;
}

const struct verb stacks_verb = {
	.name = "stacks",
	.operands = "[PID... | CORE... [PROGRAM] | EXPERIMENT]",
	.description =
		"Prints the stacks of all threads as one tree, the odd one out first, and says so\n"
		"if they are in a deadlock. A PID stands for that process and all below it, such\n"
		"as a launcher's ranks. An EXPERIMENT (default: the newest one here) stands for\n"
		"its job under 'tarry run', on all its nodes. The job runs on.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "tarry stacks $(pgrep mpirun)\n"
		    "tarry stacks core.*\n"
		    "tarry stacks tarry-5f3a9c01",
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
};
