#include "launch/launcher_line.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/program.h"

void words_append(word_list *words, const char *const *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vector_push(words, more[i]);
}

static bool is_program(const char *word)
{
	scoped(free_pointer) char *path = NULL;
	struct error *err = program_find(word, &path);
	struct stat status;

	error_free(err);
	/* Launchers also look in the current directory. */
	return !err ||
	       (stat(word, &status) == 0 && S_ISREG(status.st_mode) && access(word, X_OK) == 0);
}

static bool is_among(const char *option, const char *const *names)
{
	for (option += strspn(option, "-"); *names; names++)
		if (strcmp(option, *names) == 0)
			return true;
	return false;
}

/* How many values an option takes, if it is one whose values may look like programs; else 0. */
static size_t value_count(const char *option)
{
	static const char *const pairs[] = { "mca",  "gmca", "prtemca", "pmixmca",
					     "genv", "env",  NULL };
	static const char *const singles[] = { "launcher",    "launcher-exec",
					       "bootstrap",   "bootstrap-exec",
					       "rmk",	      "map-by",
					       "bind-to",     "rank-by",
					       "host",	      "hosts",
					       "H",	      "x",
					       "w",	      "J",
					       "p",	      "A",
					       "job-name",    "partition",
					       "account",     "prolog",
					       "task-prolog", "epilog",
					       "hostfile",    "machinefile",
					       "f",	      NULL };

	return is_among(option, pairs) ? 2 : is_among(option, singles);
}

static size_t find_end(char *const *command, size_t start)
{
	while (command[start] && strcmp(command[start], ":") != 0)
		start++;
	return start;
}

/* Returns `end` if there is none. */
static size_t find_program(char *const *command, size_t start, size_t end, const char *target)
{
	for (size_t i = start; target && i < end; i++)
		if (strcmp(basename(command[i]), basename(target)) == 0)
			return i;
	for (size_t i = start; i < end; i++) {
		if (strcmp(command[i], "--") == 0)
			return i + 1;
		if (command[i][0] != '-' && is_program(command[i]))
			return i;
		if (command[i][0] == '-')
			i += value_count(command[i]);
	}
	return end;
}

struct error *insert_after_launcher(word_list *words, char *const *command, const word_list *agent,
				    const char *target)
{
	for (size_t start = 0, end; command[start]; start = end) {
		end = find_end(command, start + 1);
		size_t program = find_program(command, start + 1, end, target);
		if (program == end)
			return error_new("cannot find a program to run among the arguments of %s; "
					 "put -- before it",
					 *command);
		bool is_marked = strcmp(command[program - 1], "--") == 0;
		words_append(words, (const char *const *)command + start,
			     program - is_marked - start);
		words_append(words, agent->items, agent->count);
		words_append(words, (const char *const *)command + program, end - program);
	}
	return NULL;
}
