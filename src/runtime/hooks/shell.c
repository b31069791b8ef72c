/*
 * system() and popen() pass on `environ` as it is, and changing that would race with other
 * threads. So the shell is asked to start itself again with our variables.
 */
#include <stdio.h>

#include "runtime/core/environment.h"
#include "runtime/core/process.h"
#include "runtime/hooks/blocking.h"

/* Quoting can make a command four times as long, and the kernel limits one argument to 128 KiB. */
enum {
	COMMAND_LIMIT = 24 * 1024
};

HOOK_PREPARE(popen)

static char *append_quoted(char *at, const char *text)
{
	*at++ = '\'';
	for (; *text; text++)
		at = *text == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, text, 1);
	return stpcpy(at, "' ");
}

static char *append_assignment(char *at, const char *entry)
{
	size_t name_size = strcspn(entry, "=") + 1;
	return append_quoted(mempcpy(at, entry, name_size), entry + name_size);
}

/* NULL if the command should run as it is. The caller frees it. */
static char *measured_command(const char *command)
{
	process_start();

	char *space[environment_space(environ)];
	char *const *extended = environment_for_child(space, environ, 0);
	if (!command || strspn(command, "-+") || strlen(command) > COMMAND_LIMIT ||
	    extended == environ)
		return NULL;

	char *const *added = extended + environment_count(environ);
	char *wrapped = malloc(4 * (strlen(added[0]) + strlen(added[1]) + strlen(command)) + 64);
	if (wrapped) {
		char *at = append_assignment(
			append_assignment(stpcpy(wrapped, "export "), added[0]), added[1]);
		stpcpy(append_quoted(stpcpy(at, "; exec /bin/sh -c "), command), "sh");
	}
	return wrapped;
}

EXPORTED int system(const char *command)
{
	static struct path_name name = { "system" };
	char *wrapped = measured_command(command);
	int status = (int)blocking_call(&name, hook_next(&name.code, name.text),
					(long)(wrapped ? wrapped : command), 0, 0, 0, 0, 0);

	free(wrapped);
	return status;
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	char *wrapped = measured_command(command);
	FILE *stream = NEXT(popen)(wrapped ? wrapped : command, mode);

	free(wrapped);
	return stream;
}
