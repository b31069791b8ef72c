/* Every way to start a program, since libc's own calls between them bypass us. */
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>

#include "runtime/core/environment.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/threads.h"

/* NOLINTNEXTLINE(readability-redundant-declaration): new in glibc 2.34 */
int execveat(int directory, const char *path, char *const arguments[], char *const environment[],
	     int flags);

HOOK_PREPARE(execve)
HOOK_PREPARE(execvpe)
HOOK_PREPARE(fexecve)
HOOK_PREPARE(execveat)
HOOK_PREPARE(posix_spawn)
HOOK_PREPARE(posix_spawnp)

/* A signal that outlived the exec would kill the new program. */
static struct thread *suspend_for_exec(char *const arguments[])
{
	struct thread *thread = process_start() ? process_own_thread() : NULL;

	if (thread)
		thread_close(thread, THREAD_REPLACED,
			     arguments && strings_are_readable(arguments) ? arguments[0] : NULL);
	return thread;
}

static void resume_after_failed_exec(struct thread *const *suspended)
{
	if (*suspended)
		thread_reopen(*suspended);
}

/* Declares `extended`, the environment to pass on. Measuring resumes if the scope is left. */
#define PREPARE_EXEC(environment)                                      \
	scoped(resume_after_failed_exec) struct thread *const thread = \
		suspend_for_exec(arguments);                           \
	char *space[environment_space(environment)];                   \
	char *const *extended =                                        \
		environment_for_child(space, environment, thread ? thread->accounted_cpu_ns : 0)

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
	PREPARE_EXEC(environment);
	return NEXT(execve)(path, arguments, extended);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	PREPARE_EXEC(environment);
	return NEXT(execvpe)(file, arguments, extended);
}

EXPORTED int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
	PREPARE_EXEC(environment);
	return NEXT(fexecve)(descriptor, arguments, extended);
}

EXPORTED int execveat(int directory, const char *path, char *const arguments[],
		      char *const environment[], int flags)
{
	PREPARE_EXEC(environment);
	return NEXT(execveat)(directory, path, arguments, extended, flags);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
	return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
	return execvpe(file, arguments, environ);
}

typedef int exec_function(const char *, char *const[], char *const[]);

static int exec_list(exec_function *exec, const char *path, const char *first, va_list rest,
		     bool has_environment)
{
	va_list counting;
	size_t count = 1;

	va_copy(counting, rest);
	for (const char *word = first; word; word = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *arguments[count];
	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(rest, char *);
	return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                    \
	EXPORTED int name(const char *path, const char *first, ...)               \
	{                                                                         \
		va_list rest;                                                     \
		va_start(rest, first);                                            \
		int result = exec_list(exec, path, first, rest, has_environment); \
		va_end(rest);                                                     \
		return result;                                                    \
	}

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

#define SPAWN(name)                                                                                \
	EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
			  const posix_spawnattr_t *attributes, char *const arguments[],            \
			  char *const environment[])                                               \
	{                                                                                          \
		process_start();                                                                   \
		char *space[environment_space(environment)];                                       \
		return NEXT(name)(pid, path, actions, attributes, arguments,                       \
				  environment_for_child(space, environment, 0));                   \
	}

SPAWN(posix_spawn)
SPAWN(posix_spawnp)
