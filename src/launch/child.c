#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process_status.h"
#include "base/system_file.h"
#include "launch/witness.h"

static pid_t program, witness;
static _Atomic uint32_t *bell;
static volatile sig_atomic_t told_to_end, told_to_stop;
static sigset_t first_mask;
static struct rusage usage;
static struct process_status last_status;

/*
 * Without us the program would lead the group, and making a group of its own would change nothing.
 * If it has made one, that group is owed all that ours gets.
 */
static pid_t stand_in_group(void)
{
	pid_t group = getpgid(program);
	return getpgrp() == getpid() && group == program ? group : 0;
}

static bool is_stop_signal(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void note_signal(int number)
{
	if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
		told_to_end = true;
	if (is_stop_signal(number))
		told_to_stop = true;
}

static void on_signal(int number, siginfo_t *info, void *context UNUSED)
{
	int saved_errno = errno;
	bool sent_by_process = info->si_code <= 0;
	bool our_own = number == SIGCHLD || (sent_by_process && info->si_pid == getpid());

	note_signal(number);
	/* Asking also relieves a witness that stands guard. */
	bool went_to_group = !our_own && witness_got(number);
	if (our_own || (sent_by_process && info->si_pid == witness)) {
		/* Nobody else is meant. */
	} else if (went_to_group) {
		if (stand_in_group())
			kill(-stand_in_group(), number);
	} else {
		/* A program that signals its parent means ours. */
		pid_t target = sent_by_process && info->si_pid == program ? getppid() : program;
		if (info->si_code == SI_QUEUE)
			sigqueue(target, number, info->si_value);
		else
			kill(target, number);
	}
	++*bell;
	errno = saved_errno;
}

static void set_all_handlers(struct sigaction action)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE };

	sigfillset(&action.sa_mask);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction for_this = action;
		/* A real fault of ours must not come back for ever. */
		for (size_t i = 0; i < COUNT_OF(faults); i++)
			if (number == faults[i])
				for_this.sa_flags |= SA_RESETHAND;
		sigaction(number, &for_this, NULL);
	}
}

static void become_program(const char *path, char **arguments, char **environment, int report)
{
	/* Whoever kills `tarry run` outright means the program. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sigprocmask(SIG_SETMASK, &first_mask, NULL);
	execvpe(path, arguments, environment);

	int failure = errno;
	_exit(write(report, &failure, sizeof failure) < 0);
}

/*
 * Whoever is at the other end of these should see the program close them. Hydra's stays open, or it
 * would kill us before we have saved a crashed program's data.
 */
static void close_inherited(void)
{
	const char *launcher_line = getenv("PMI_FD");
	long kept = launcher_line ? strtol(launcher_line, NULL, 10) : -1;
	scoped(listing_release) DIR *listing = opendir("/proc/self/fd");
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		int descriptor =
			entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
		if (descriptor != STDERR_FILENO && descriptor != kept &&
		    fcntl(descriptor, F_GETFD) == 0)
			dup2(nothing, descriptor);
	}
}

int child_start(const char *path, char **arguments, char **environment, struct hub *hub)
{
	sigset_t all, none;
	int report[2], failure = 0;

	sigfillset(&all);
	sigemptyset(&none);
	if (pipe2(report, O_CLOEXEC))
		return errno;
	sigprocmask(SIG_SETMASK, &all, &first_mask);
	/* Were it ignored, the kernel would discard the program's status. */
	void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
	program = fork();
	if (program == 0) {
		signal(SIGCHLD, on_child);
		become_program(path, arguments, environment, report[1]);
	}
	if (program < 0)
		failure = errno;
	close(report[1]);

	close_inherited();
	witness = witness_start(program, hub);

	if (read(report[0], &failure, sizeof failure) > 0)
		waitpid(program, NULL, 0);
	close(report[0]);
	if (failure) {
		witness_dismiss();
		return failure;
	}
	bell = &hub->doorbell;
	set_all_handlers((struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO });
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

pid_t child_pid(void)
{
	return program;
}

static void raise_by_default(int number)
{
	struct sigaction before = { 0 };

	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &before);
	kill(getpid(), number);
	sigaction(number, &before, NULL);
}

static int open_terminal(void)
{
	return open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Returns true if it did so. Whoever read from the terminal too early has been stopped. */
static bool hand_terminal_over(void)
{
	pid_t group = stand_in_group();
	scoped(descriptor_release) int terminal = group ? open_terminal() : -1;

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp() &&
	       tcsetpgrp(terminal, group) == 0 && kill(-group, SIGCONT) == 0;
}

static void follow_stop(int number)
{
	scoped(descriptor_release) int terminal = open_terminal();

	/* A shell takes the terminal back only when its own child stops. */
	if (told_to_stop || (terminal >= 0 && getpgrp() == getpid() && getsid(0) != getpid())) {
		witness_stand_guard();
		raise_by_default(number);
	}
	told_to_stop = false;
}

bool child_has_ended(int *wait_status)
{
	siginfo_t change = { 0 };

	if (hand_terminal_over())
		return false;
	/* It is reaped only once no handler can signal its pid, which another may then get. */
	if (waitid(P_PID, program, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) ||
	    !change.si_pid)
		return false;
	if (change.si_code == CLD_STOPPED || change.si_code == CLD_TRAPPED) {
		waitid(P_PID, program, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG);
		follow_stop(change.si_status);
		return false;
	}
	set_all_handlers((struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART });
	witness_dismiss();
	process_status_read(&last_status, program);
	wait4(program, wait_status, 0, &usage);
	return true;
}

const struct rusage *child_usage(void)
{
	return &usage;
}

struct child_cpu child_cpu(void)
{
	uint64_t ticks = last_status.field[STATUS_CHILDREN_USER_TICKS] +
			 last_status.field[STATUS_CHILDREN_SYSTEM_TICKS];
	struct timeval all;

	timeradd(&usage.ru_utime, &usage.ru_stime, &all);
	return (struct child_cpu){ all.tv_sec * NS_PER_SECOND + all.tv_usec * 1000,
				   ticks * NS_PER_SECOND / sysconf(_SC_CLK_TCK) };
}

bool child_was_told_to_end(void)
{
	return told_to_end;
}

int child_imitate_ending(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);

	/* Our core would overwrite the program's. */
	prctl(PR_SET_DUMPABLE, 0);
	raise_by_default(WTERMSIG(wait_status));
	return 128 + WTERMSIG(wait_status);
}
