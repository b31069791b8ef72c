#include <dlfcn.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <stddef.h>
#include <sys/prctl.h>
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

FRAME static void awaits_shell(void)
{
	EXPECT(system("sleep 0.2") == 0);
}

FRAME static void bad_pointers(void)
{
	char *good[] = { "true", NULL }, *bad[] = { "true", (char *)8, NULL };
	char **volatile nowhere = (char **)8;

	EXPECT(execve("/bin/true", nowhere, good) == -1 && errno == EFAULT);
	EXPECT(execve("/bin/true", good, nowhere) == -1 && errno == EFAULT);
	EXPECT(execve("/bin/true", good, bad) == -1 && errno == EFAULT);
	burn(0.2);
}

/* It makes no system call and reads no clock, and takes a few tenths of a second. */
FRAME static void compute(void)
{
	volatile double x = 1;

	for (int i = 0; i < 60000000; i++)
		x = x / 3 + 1;
}

FRAME static void strict_seccomp(void)
{
	burn(0.1);
	EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	compute();
	EXPECT(write(STDOUT_FILENO, "alive\n", 6) == 6);
	syscall(SYS_exit, 0);
}

FRAME static void without_time_stamps(void)
{
	burn(0.1);
	EXPECT(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0 || errno == EINVAL);
	compute();
	puts("alive");
}

static void *computes(void *unused)
{
	compute();
	return unused;
}

/* The filter kills at two calls that tarry makes. The first attempt has a program of no length. */
FRAME static void deadly_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getrusage, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog filter = { 0, rules };

	EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == -1 && errno == EINVAL);
	burn(0.1);
	filter.len = sizeof rules / sizeof *rules;
	EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
	usleep(20000);
	run_threads(1, computes, NULL);
	pid_t pid = fork();
	if (!pid)
		_exit(usleep(20000));
	expect_exit(pid, 0);
	execlp("echo", "echo", "alive", NULL);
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
	    SCENE(awaits_shell), SCENE(bad_pointers), SCENE(strict_seccomp),
	    SCENE(without_time_stamps), SCENE(deadly_filter), SCENE(daemonises), SCENE(reloads))
