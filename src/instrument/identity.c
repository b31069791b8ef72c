#include "instrument/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"

/* Returns 0 or an errno. The answer must not be translated. */
static int run_into(int output, char **command)
{
	scoped(vector_release) VECTOR(char *) environment = { 0 };
	posix_spawn_file_actions_t actions;
	pid_t child;

	for (char **entry = environ; *entry; entry++)
		if (!starts_with(*entry, "LC_ALL="))
			vector_push(&environment, *entry);
	vector_push(&environment, "LC_ALL=C");
	vector_push(&environment, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int failure = posix_spawnp(&child, command[0], &actions, NULL, command, environment.items);
	posix_spawn_file_actions_destroy(&actions);
	if (!failure)
		waitpid(child, NULL, 0);
	return failure;
}

static void read_line(struct compiler_identity *identity, const char *line)
{
	sscanf(line, "Target: %63s", identity->target);
	if (sscanf(line, "gcc version %31s", identity->version) == 1)
		identity->family = COMPILER_GCC;
	else if (strstr(line, "clang version") || strstr(line, "oneAPI DPC++/C++ Compiler"))
		identity->family = COMPILER_CLANG;
}

struct error *compiler_identify(struct compiler_identity *identity, char **command, size_t count)
{
	scoped(free_pointer) char **question = allocate(count + 2, sizeof *question);
	scoped(descriptor_release) int output = memfd_create("answer", MFD_CLOEXEC);
	char answer[16 * 1024] = "", *rest;

	memcpy(question, command, count * sizeof *question);
	question[count] = "-v";
	if (output < 0 || (errno = run_into(output, question)) ||
	    pread(output, answer, sizeof answer - 1, 0) < 0)
		return error_errno("cannot run %s", command[0]);

	*identity = (struct compiler_identity){ COMPILER_OTHER };
	for (char *line = strtok_r(answer, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		read_line(identity, line);
	return NULL;
}
