/*
 * A signal sent to our pid is meant for the program and must be passed on. One sent to the process
 * group, by a terminal or a launcher, has reached it already, and must not. The kernel does not
 * say which it was, so a witness in the group blocks every signal, and is asked if it got it too.
 */
#include "launch/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t program, witness;
static int witness_line = -1;
static _Atomic uint32_t *bell;
static volatile sig_atomic_t told_to_end, told_to_stop;
static sigset_t first_mask;

static void testify(int line)
{
	prctl(PR_SET_NAME, "signal-witness");
	for (int number; read(line, &number, sizeof number) == sizeof number;) {
		sigset_t one;
		sigemptyset(&one);
		sigaddset(&one, number);
		bool got = sigtimedwait(&one, NULL, &(struct timespec){ 0 }) == number;
		if (write(line, &got, sizeof got) != sizeof got)
			break;
	}
	_exit(0);
}

static void start_witness(void)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	witness = fork();
	if (witness == 0) {
		close(ends[0]);
		testify(ends[1]);
	}
	close(ends[1]);
	witness_line = ends[0];
}

static void dismiss_witness(void)
{
	close(witness_line);
	if (witness > 0 && kill(witness, SIGKILL) == 0)
		waitpid(witness, NULL, 0);
}

static bool whole_group_got(int number)
{
	bool got = false;

	return send(witness_line, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
	       read(witness_line, &got, sizeof got) == sizeof got && got;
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

static void on_signal(int number, siginfo_t *info, void *context __attribute__((unused)))
{
	int saved_errno = errno;
	bool sent_by_process = info->si_code <= 0;
	bool our_own = number == SIGCHLD || (sent_by_process && info->si_pid == getpid());

	note_signal(number);
	if (!our_own && !whole_group_got(number)) {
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

int child_start(const char *path, char **arguments, char **environment, _Atomic uint32_t *doorbell)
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

	/* Whoever is at the other end of these should see the program close them. */
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (int standard = STDIN_FILENO; nothing > STDERR_FILENO && standard <= STDOUT_FILENO;
	     standard++)
		dup2(nothing, standard);
	start_witness();

	if (read(report[0], &failure, sizeof failure) > 0)
		waitpid(program, NULL, 0);
	close(report[0]);
	if (failure) {
		dismiss_witness();
		return failure;
	}
	bell = doorbell;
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
	struct sigaction before;

	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &before);
	kill(getpid(), number);
	sigaction(number, &before, NULL);
}

bool child_has_ended(int *wait_status)
{
	siginfo_t change = { 0 };

	/* It is reaped only once no handler can signal its pid, which another may then get. */
	if (waitid(P_PID, program, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) ||
	    !change.si_pid)
		return false;
	if (change.si_code == CLD_STOPPED || change.si_code == CLD_TRAPPED) {
		/* A shell takes the terminal back only when its own child stops. */
		if (told_to_stop)
			raise_by_default(is_stop_signal(change.si_status) ? change.si_status
									  : SIGTSTP);
		told_to_stop = false;
		return false;
	}
	set_all_handlers((struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART });
	dismiss_witness();
	waitpid(program, wait_status, 0);
	return true;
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
