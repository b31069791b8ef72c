#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/verb.h"
#include "debug/gdb/commands.h"
#include "debug/gdb/prompt.h"
#include "debug/gdb/start.h"
#include "debug/gdb/stops.h"
#include "debug/job/subject.h"
#include "launch/place.h"

enum {
	ATTACH,
	SCRIPT,
	COMMAND,
	INPUT,
	GDB,
	JOIN
};

static const struct option_row rows[] = {
	[ATTACH] = { "attach", 'p', NULL, "the operands are processes, such as a launcher" },
	[SCRIPT] = { "script", 'x', "FILE", "execute its commands, and quit" },
	[COMMAND] = { "command", 'c', "COMMAND", "the same for one command; may be repeated" },
	[INPUT] = { "input", 0, "FILE", "the job's standard input (default: none)" },
	[GDB] = { "gdb", 0, "PROGRAM", "the gdb to use" },
	[JOIN] = { "join", 0, "DIR" }, /* what the ranks are started with */
};

/* A command, or else an open script. */
struct step {
	const char *command;
	int script;
};

static VECTOR(struct step) steps;
static const char *input, *gdb = "gdb", *meeting;
static bool attaches;

static struct error *add_script(const char *path)
{
	int script = open(path, O_RDONLY | O_CLOEXEC);

	if (script < 0 || read(script, NULL, 0))
		return error_errno("cannot read %s", path);
	vector_push(&steps, (struct step){ .script = script });
	return NULL;
}

static struct error *set_option(size_t index, const char *argument)
{
	if (index == SCRIPT)
		return add_script(argument);
	if (index == COMMAND)
		vector_push(&steps, (struct step){ argument });
	else if (index == ATTACH)
		attaches = true;
	else
		*(index == INPUT ? &input : index == GDB ? &gdb : &meeting) = argument;
	return NULL;
}

static struct error *start(struct session *session, char **operands)
{
	scoped(vector_release) pid_list roots = { 0 };

	if (!attaches)
		return start_job(session, gdb, operands, input);
	for (pid_t pid = 0; *operands; vector_push(&roots, pid))
		TRY(subject_parse_pid(*operands++, &pid));
	return start_attached(session, gdb, &roots);
}

static struct error *debug(char **operands, unsigned *failures)
{
	scoped(session_release) struct session session;

	session_init(&session);
	TRY(start(&session, operands));
	stops_tell(&session);
	if (!steps.count && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return prompt_converse(&session);
	if (!steps.count)
		vector_push(&steps, (struct step){ .script = STDIN_FILENO });
	vector_each(step, &steps)
		if (!(step->command ? prompt_run_line(&session, step->command, failures)
				    : prompt_run_script(&session, step->script, failures)))
			break;
	return NULL;
}

static int execute_parsed(int count, char **operands)
{
	struct place place = place_find();
	unsigned failures = 0;

	if (!count)
		return verb_reject(&debug_verb, error_new(attaches ? "no process to attach to"
								   : "no program to run"));
	if (meeting)
		return place_fail(&place, start_rank(meeting, gdb, operands), EXIT_BAD_INPUT);
	if (place.size > 1)
		return place_fail(&place,
				  error_new("one prompt serves all ranks, so it goes before the "
					    "launcher: tarry debug mpirun -n %u %s",
					    place.size, *operands),
				  EXIT_BAD_USAGE);

	struct error *err = debug(operands, &failures);
	return err ? error_report(err, EXIT_BAD_INPUT) : failures ? EXIT_BAD_INPUT : 0;
}

/* Processes are not a command line, so options may follow them. */
static int execute(int count, char **operands)
{
	struct verb attaching = debug_verb;

	if (!attaches)
		return execute_parsed(count, operands);
	attaching.operands_end_options = false;
	attaching.execute = execute_parsed;
	optind = 0;
	return verb_main(&attaching, count + 1, operands - 1);
}

const struct verb debug_verb = {
	.name = "debug",
	.operands = "COMMAND... | --attach PID...",
	.description =
		"Starts a job, or attaches to one, with a gdb on every rank and one prompt for\n"
		"all. Equal answers are merged, and a rank that is blocked is never waited for.\n\n"
		"With a script, it exits with 1 if a command failed on every rank.",
	.options = rows,
	.option_count = COUNT_OF(rows),
	.examples = "tarry debug mpirun -n 4 ./app input.dat\n"
		    "tarry debug --attach $(pgrep mpirun)\n"
		    "tarry debug -c 'break solve' -c continue -c 'print n' srun ./app\n"
		    "tarry debug flux run -n 4 tarry debug ./app",
	.operands_end_options = true,
	.bad_usage_status = EXIT_BAD_USAGE,
	.set_option = set_option,
	.execute = execute,
	.list_title = "Commands",
	.print_list = commands_print_help,
};
