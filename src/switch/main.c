/* lib/tarry/tarry-switch: runs tarry in the place of the tool that it is called as. */
#include <errno.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/installation.h"
#include "switch/aliases.h"
#include "switch/launch_line.h"

enum {
	EXIT_REFUSED = 2
};

/* What stands before the operands. */
static text_list tarry_words(const struct translation *translation)
{
	text_list words = { 0 };

	vector_push(&words, installation_path("../../bin/tarry"));
	vector_push(&words, text_copy(translation->verb));
	vector_each(option, &translation->options)
		vector_push(&words, text_copy(*option));
	vector_push(&words, text_copy("--"));
	return words;
}

/* A device, a pipe or a link, such as /dev/stdout, is written through. */
static bool is_replaceable(const char *path)
{
	struct stat status;

	return lstat(path, &status) != 0 || S_ISREG(status.st_mode);
}

/* Only success replaces the file, which may well be the verb's input. */
static struct error *run_into_file(const struct translation *translation, char *const *line,
				   int *status)
{
	scoped(output_file_release) struct output_file file = { 0 };
	posix_spawn_file_actions_t actions;
	pid_t child;
	int ending;

	TRY(output_file_open(&file, translation->standard_output));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(file.stream), STDOUT_FILENO);
	errno = posix_spawn(&child, *line, &actions, NULL, line, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(child, &ending, 0) < 0)
		return error_errno("cannot run %s", *line);
	*status = WIFEXITED(ending) ? WEXITSTATUS(ending) : EXIT_FAILURE;
	return *status ? NULL : output_file_commit(&file);
}

static struct error *print_file(const char *path)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(mapped_file_open(&file, path));
	if (file.size)
		fwrite(file.bytes, 1, file.size, stdout);
	return NULL;
}

static struct error *run_tarry(const struct translation *translation, int *status)
{
	scoped(text_list_release) text_list tarry = tarry_words(translation);
	scoped(text_list_release) text_list line = { 0 };
	const char *path = translation->standard_output;

	TRY(launch_line(&line, translation, &tarry));
	if (translation->only_shows) {
		for (char **word = line.items; *word; word++)
			printf("%s%c", *word, word[1] ? ' ' : '\n');
		return NULL;
	}
	if (path && is_replaceable(path)) {
		TRY(run_into_file(translation, line.items, status));
		return translation->also_prints && !*status ? print_file(path) : NULL;
	}
	if (path && !freopen(path, "w", stdout))
		return error_errno("cannot write %s", path);
	execvp(line.items[0], line.items);
	return error_errno("cannot run %s", line.items[0]);
}

static int run_tool(char **command)
{
	scoped(translation_release) struct translation translation = { tool_find(command[0]) };

	if (!translation.tool)
		return error_report(
			error_new("this program is run by the names in lib/tarry/switch"),
			EXIT_REFUSED);
	if (!translation.tool->words) {
		say("%s has nothing to do: reports find functions and loops by themselves",
		    *command);
		return 0;
	}
	int status = 0;
	struct error *err = translate(&translation, command + 1);
	if (!err && translation.wants_help)
		tool_print_help(translation.tool);
	else if (!err)
		err = run_tarry(&translation, &status);
	return err ? error_report(error_wrap(err, "as %s", translation.tool->spellings),
				  EXIT_REFUSED)
		   : status;
}

int main(int argc UNUSED, char **argv)
{
	scoped(text_list_release) text_list line = { 0 };
	bool is_compiler;
	struct error *err = alias_expand(&line, argv, &is_compiler);

	if (err)
		return error_report(err, EXIT_REFUSED);
	if (!is_compiler)
		return run_tool(line.items);
	execvp(line.items[0], line.items);
	return error_report(error_errno("cannot run %s", line.items[0]), EXIT_REFUSED);
}
