#include "debug/gdb/commands.h"

#include <ctype.h>

#include "debug/gdb/answers.h"
#include "debug/gdb/backtrace.h"
#include "debug/gdb/breakpoints.h"
#include "debug/gdb/running.h"
#include "debug/gdb/stops.h"

struct order;

struct command {
	const char *name, *alias;
	size_t shortest; /* of its abbreviations */
	struct error *(*execute)(struct order *order);
	const char *arguments, *help; /* NULL if help leaves it out */
};

struct order {
	struct session *session;
	const struct command *command;
	const char *line, *arguments;
	inferior_list all, living; /* of the ranks that are meant */
	enum command_outcome outcome;
};

static struct error *need_living(const struct order *order)
{
	return order->living.count ? NULL : error_new("the ranks have ended");
}

static struct error *send_to_gdb(struct order *order, const char *command)
{
	struct session *session = order->session;

	TRY(need_living(order));
	vector_each(inferior, &order->living)
		session_send_console(session, *inferior, command);
	session_await(session, &order->living);
	if (!breakpoints_adopt(session, &order->living, order->line) &&
	    !answers_print_replies(&order->living))
		order->outcome = COMMAND_FAILED;
	return NULL;
}

static struct error *pass_on(struct order *order)
{
	return send_to_gdb(order, order->line);
}

static struct error *log_point(struct order *order)
{
	scoped(free_pointer) char *command = NULL;

	TRY(breakpoints_log_command(order->arguments, &command));
	return send_to_gdb(order, command);
}

static struct error *for_breakpoints(struct order *order)
{
	return breakpoints_send(order->session, &order->living, order->command->name,
				order->arguments, false);
}

static struct error *for_one_breakpoint(struct order *order)
{
	return breakpoints_send(order->session, &order->living, order->command->name,
				order->arguments, true);
}

static struct error *resume(struct order *order, bool is_step)
{
	size_t length = strlen(order->line);
	bool waits = order->line[length - 1] != '&';
	scoped(free_pointer) char *command = text_format("%.*s", (int)length - !waits, order->line);

	TRY(need_living(order));
	order->outcome = !running_resume(order->session, &order->living, command, is_step)
				 ? COMMAND_FAILED
			 : is_step ? COMMAND_STEPPED
				   : COMMAND_DONE;
	if (waits && order->outcome != COMMAND_FAILED)
		running_await(order->session, &order->living, 0);
	return NULL;
}

static struct error *go_on(struct order *order)
{
	return resume(order, false);
}

static struct error *step(struct order *order)
{
	return resume(order, true);
}

static struct error *await(struct order *order)
{
	char *end;
	double seconds = strtod(order->arguments, &end);

	if (*order->arguments && (*end || !(seconds > 0 && seconds < UINT32_MAX)))
		return error_new("wait takes a number of seconds, not '%s'", order->arguments);
	running_await(order->session, &order->living, (uint64_t)(seconds * NS_PER_SECOND));
	return NULL;
}

static struct error *interrupt(struct order *order)
{
	session_stop(order->session, &order->living);
	stops_tell(order->session);

	scoped(vector_release) inferior_list running =
		inferiors_in(&order->living, INFERIOR_RUNNING);
	stops_print_status(&running);
	return NULL;
}

static struct error *show_stacks(struct order *order)
{
	scoped(vector_release) inferior_list stopped =
		inferiors_in(&order->living, INFERIOR_STOPPED);
	scoped(vector_release) inferior_list running =
		inferiors_in(&order->living, INFERIOR_RUNNING);

	if (*order->arguments && strcmp(order->arguments, "all") != 0)
		return pass_on(order);
	TRY(need_living(order));
	backtrace_print(order->session, &stopped, *order->arguments);
	stops_print_status(&running);
	return NULL;
}

static struct error *show_status(struct order *order)
{
	stops_print_status(&order->all);
	return NULL;
}

static struct error *show_information(struct order *order)
{
	const char *topic = order->arguments;

	if (!*topic || (strncmp(topic, "breakpoints", strlen(topic)) != 0 &&
			strcmp(topic, "watchpoints") != 0))
		return pass_on(order);
	breakpoints_print(order->session, &order->living);
	return NULL;
}

static struct error *parse_ranks(const struct session *session, const char *text, range_list *ranks)
{
	scoped(vector_release) text_buffer plain = { 0 };

	for (; *text; text++)
		if (*text != ' ' ||
		    (plain.count && isdigit((unsigned char)plain.items[plain.count - 1]) &&
		     isdigit((unsigned char)text[1])))
			vector_push(&plain, *text == ' ' ? ',' : *text);
	if (strcmp(buffer_text(&plain), "all") == 0)
		return NULL;
	TRY(ranges_parse(ranks, buffer_text(&plain)));
	vector_each(inferior, &session->inferiors)
		if (ranges_contain(ranks, (*inferior)->rank))
			return NULL;
	return error_new("the job has no rank among %s", buffer_text(&plain));
}

static struct error *choose_ranks(struct order *order)
{
	scoped(vector_release) range_list ranks = { 0 };

	TRY(parse_ranks(order->session, *order->arguments ? order->arguments : "all", &ranks));
	order->session->focus.count = 0;
	vector_each(range, &ranks)
		vector_push(&order->session->focus, *range);
	return NULL;
}

static struct error *quit(struct order *order)
{
	order->outcome = COMMAND_QUITS;
	return NULL;
}

static struct error *detach(struct order *order)
{
	return order->session->is_attached
		       ? quit(order)
		       : error_new("a job that was started here cannot outlive its gdbs: 'delete' "
				   "and 'continue' let it finish");
}

static struct error *help(struct order *order)
{
	if (*order->arguments)
		return pass_on(order);
	commands_print_help(stdout);
	return NULL;
}

/* These would start a rank anew, or have gdb read the lines that follow. */
static struct error *refuse(struct order *order)
{
	return error_new("gdb's '%s' cannot be used on a job; 'continue' lets it run, and 'source "
			 "FILE' reads commands of several lines",
			 order->command->name);
}

static const struct command commands[] = {
	{ "break", "b", 2, pass_on, "PLACE [if TEST]", "stop there; also tbreak and catch" },
	{ "watch", NULL, 2, pass_on, "EXPRESSION", "stop when it changes; also rwatch and awatch" },
	{ "log", NULL, 3, log_point, "PLACE \"FORMAT\", VALUE...", "print there, and go on" },
	{ "delete", "d", 3, for_breakpoints, "[NUMBER]...",
	  "remove those; also disable and enable" },
	{ "continue", "c", 4, go_on, "[&]", "run until each stops or blocks; & does not wait" },
	{ "next", "n", 4, step, "[COUNT]", "one line; also step, finish, until and advance" },
	{ "wait", NULL, 4, await, "[SECONDS]", "wait for the ranks that still run" },
	{ "interrupt", NULL, 6, interrupt, "", "stop them, as Ctrl-C does" },
	{ "backtrace", "bt", 2, show_stacks, "[all]", "the merged stacks; of all threads" },
	{ "print", "p", 5, pass_on, "EXPRESSION", "its value, by rank where it differs" },
	{ "set", NULL, 3, pass_on, "var NAME = VALUE", "change a variable" },
	{ "status", NULL, 4, show_status, "", "where each rank is" },
	{ "ranks", NULL, 4, choose_ranks, "0-3,7 | all",
	  "whom commands go to; '[0-3] COMMAND' for one" },
	{ "quit", "q", 4, quit, "", "kill a job that was started; let go of any other" },
	{ "exit", NULL, 4, quit },
	{ "detach", NULL, 3, detach },
	{ "help", "h", 4, help },
	{ "info", "i", 3, show_information },
	{ "where", NULL, 5, show_stacks },
	{ "disable", "dis", 5, for_breakpoints },
	{ "enable", NULL, 2, for_breakpoints },
	{ "condition", NULL, 4, for_one_breakpoint },
	{ "ignore", NULL, 2, for_one_breakpoint },
	{ "step", "s", 4, step },
	{ "stepi", "si", 5, step },
	{ "nexti", "ni", 5, step },
	{ "finish", "fin", 4, step },
	{ "until", "u", 3, step },
	{ "advance", NULL, 3, step },
	{ "jump", NULL, 2, go_on },
	{ "signal", NULL, 3, go_on },
	{ "run", "r", 2, refuse },
	{ "start", NULL, 5, refuse },
	{ "starti", NULL, 6, refuse },
	{ "attach", NULL, 2, refuse },
	{ "kill", NULL, 1, refuse },
	{ "commands", NULL, 4, refuse },
	{ "define", NULL, 6, refuse },
	{ "document", NULL, 3, refuse },
	{ "if", NULL, 2, refuse },
	{ "while", NULL, 5, refuse },
	{ "python", "py", 3, refuse },
	{ "python-interactive", "pi", 7, refuse },
};

void commands_print_help(FILE *stream)
{
	for (const struct command *command = commands; command->help; command++) {
		scoped(free_pointer) char *usage =
			text_format("%s %s", command->name, command->arguments);
		fprintf(stream, "  %-28s  %s\n", usage, command->help);
	}
	fprintf(stream, "  %-28s  %s\n", "(any other)", "goes to gdb: info locals, up, list, x...");
}

static const struct command *find_command(const char *word, size_t length)
{
	for (const struct command *command = commands; command < commands + COUNT_OF(commands);
	     command++)
		if ((length >= command->shortest && strncmp(word, command->name, length) == 0) ||
		    (command->alias && strlen(command->alias) == length &&
		     strncmp(word, command->alias, length) == 0))
			return command;
	return NULL;
}

/* Takes a leading "[0-3]" off the line. */
static struct error *choose_inferiors(struct order *order)
{
	const struct session *session = order->session;
	scoped(vector_release) range_list named = { 0 };
	const range_list *ranks = &session->focus;

	if (*order->line == '[') {
		size_t length = strcspn(order->line, "]");
		scoped(free_pointer) char *text =
			text_format("%.*s", (int)length - 1, order->line + 1);
		TRY(parse_ranks(session, text, &named));
		order->line += length + (order->line[length] == ']');
		order->line += strspn(order->line, " \t");
		ranks = &named;
	}
	vector_each(inferior, &session->inferiors) {
		if (ranks->count && !ranges_contain(ranks, (*inferior)->rank))
			continue;
		vector_push(&order->all, *inferior);
		if ((*inferior)->state != INFERIOR_GONE)
			vector_push(&order->living, *inferior);
	}
	return *order->line ? NULL : error_new("a command must follow the ranks");
}

static struct error *execute(struct order *order)
{
	TRY(choose_inferiors(order));

	size_t length = strspn(order->line, "abcdefghijklmnopqrstuvwxyz-");
	order->command = find_command(order->line, length);
	order->arguments = order->line + length + strspn(order->line + length, " \t");
	return order->command ? order->command->execute(order) : pass_on(order);
}

enum command_outcome command_execute(struct session *session, const char *line)
{
	struct order order = { session, .line = line };
	struct error *err = execute(&order);

	vector_release(&order.all);
	vector_release(&order.living);
	fflush(stdout);
	return err ? error_report(err, COMMAND_FAILED) : (int)order.outcome;
}
