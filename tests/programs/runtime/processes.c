#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "runtime/work.h"

static char *own_path(void)
{
	static char path[PATH_MAX];

	EXPECT(realpath("/proc/self/exe", path));
	return path;
}

FRAME static void child(void)
{
	EXPECT(!getenv("LD_PRELOAD"));
	burn(0.1);
}

FRAME static void every_way_to_start(void)
{
	char *arguments[] = { own_path(), "child", NULL }, *nothing[] = { NULL };
	char command[PATH_MAX + 16];
	pid_t pid = fork();

	if (!pid) {
		child();
		_exit(3);
	}
	expect_exit(pid, 3);
	pid = _Fork();
	if (!pid) {
		child();
		_exit(0);
	}
	expect_exit(pid, 0);
	pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	if (!pid) {
		execve(arguments[0], arguments, nothing);
		_exit(1);
	}
	expect_exit(pid, 0);
	EXPECT(posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ) == 0);
	expect_exit(pid, 0);
	snprintf(command, sizeof command, "'%s' child", arguments[0]);
	EXPECT(system(command) == 0);
	EXPECT(pclose(popen(command, "r")) == 0);
	EXPECT(wait(NULL) == -1 && errno == ECHILD);
}

FRAME static void replaced(void)
{
	burn(0.1);
	EXPECT(execlp("no such program", "x", NULL) == -1 && errno == ENOENT);
	burn(0.1);
	execl(own_path(), own_path(), "child", NULL);
}

/* No fork handler runs, so the child starts with the parent's recording state. */
FRAME static void raw_fork(void)
{
	pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	for (int i = 0; i < 200; i++) {
		usleep(100);
		burn(0.001);
	}
	if (!pid)
		exit(4);
	expect_exit(pid, 4);
}

FRAME static void daemonises(void)
{
	if (fork())
		return;
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	for (double end = seconds(CLOCK_MONOTONIC) + 1; seconds(CLOCK_MONOTONIC) < end;)
		usleep(20);
	fclose(fopen("daemon-finished", "w"));
}

/* The two libraries take turns at one address. */
FRAME static void reloads(void)
{
	for (int i = 0; i < 40; i++) {
		void *library = dlopen(getenv(i % 2 ? "SECOND" : "FIRST"), RTLD_NOW);
		EXPECT(library);
		((void (*)(double))dlsym(library, i % 2 ? "second" : "first"))(i % 2 ? 0.02 : 0.01);
		EXPECT(dlclose(library) == 0);
	}
}

PLAY_ONE_OF(SCENE(child), SCENE(every_way_to_start), SCENE(replaced), SCENE(raw_fork),
	    SCENE(daemonises), SCENE(reloads))
