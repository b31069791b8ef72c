#include "runtime/core/environment.h"

#include <fcntl.h>
#include <sys/auxv.h>

#include "runtime/signal/memory.h"
#include "runtime/signal/state.h"

static struct handover inherited;
static char runtime_path[PATH_MAX];

char *environment_value(const char *name)
{
	size_t length = strlen(name);

	for (char **entry = environ; entry && *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* The index of the last entry with this prefix, or -1. */
static ptrdiff_t find_last(char *const *environment, const char *prefix)
{
	ptrdiff_t index = environment_count(environment);

	while (index-- && !starts_with(environment[index], prefix))
		;
	return index;
}

static void remove_entry(ptrdiff_t index)
{
	char *entry = environ[index];
	bool on_first_stack =
		(uintptr_t)environ > (uintptr_t)&entry && (uintptr_t)environ < getauxval(AT_RANDOM);

	/* Some runtimes expect the kernel's auxiliary vector right after the array's end. */
	if (on_first_stack) {
		memmove(environ + 1, environ, index * sizeof *environ);
		*environ++ = entry;
	} else {
		memmove(environ + index, environ + index + 1,
			(environment_count(environ) - index) * sizeof *environ);
	}
}

bool environment_take(struct handover *handover)
{
	ptrdiff_t hub = find_last(environ, HANDOVER_PREFIX);
	if (hub < 0 || !handover_parse(&inherited, environ[hub]))
		return false;
	remove_entry(hub);

	ptrdiff_t preload = find_last(environ, PRELOAD_PREFIX);
	const char *list = environment_preload(environ);
	if (preload >= 0 && strcspn(list, ":") < sizeof runtime_path) {
		memcpy(runtime_path, list, strcspn(list, ":"));
		remove_entry(preload);
	}
	*handover = inherited;
	return true;
}

bool strings_are_readable(char *const *strings)
{
	uintptr_t list_page = 0, text_page = 0;

	for (; strings && page_is_readable_again((uintptr_t)strings, &list_page); strings++) {
		const char *at = *strings;
		if (!at)
			return true;
		do {
			if (!page_is_readable_again((uintptr_t)at, &text_page))
				return false;
		} while (*at++);
	}
	return !strings;
}

/*
 * A seccomp filter outlives an exec, and may kill for our system calls. A `tarry run` below this
 * one has set up its own, and keeps its program to itself.
 */
static bool should_extend(char *const *environment)
{
	return *runtime_path && !process.is_confined && strings_are_readable(environment) &&
	       find_last(environment, HANDOVER_PREFIX) < 0;
}

static bool can_read_runtime(void)
{
	KEEP_ERRNO;
	return faccessat(AT_FDCWD, runtime_path, R_OK, 0) == 0;
}

size_t environment_space(char *const *environment)
{
	return should_extend(environment) ? handover_space(environment, runtime_path) : 1;
}

char *const *environment_for_child(char **space, char *const *environment,
				   uint64_t accounted_cpu_ns)
{
	struct handover handover = inherited;

	/* After a change of user or root directory, the loader would complain on standard error. */
	if (!should_extend(environment) || !can_read_runtime())
		return environment;
	handover.pid = getpid();
	handover.ticks = ticks_now();
	handover.accounted_cpu_ns = accounted_cpu_ns;
	return handover_extend(space, environment, runtime_path, &handover);
}
