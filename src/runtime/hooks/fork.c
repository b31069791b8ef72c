/* The one way to fork in libc that runs no fork handlers. */
#include "runtime/core/hook.h"
#include "runtime/core/process.h"

EXPORTED pid_t fork_without_handlers(void) __asm__("_Fork");

static void *_Atomic next;

__attribute__((constructor)) static void find_next(void)
{
	hook_next(&next, "_Fork");
}

pid_t fork_without_handlers(void)
{
	pid_t pid = ((pid_t(*)(void))hook_next(&next, "_Fork"))();

	if (pid == 0)
		process_after_fork();
	return pid;
}
