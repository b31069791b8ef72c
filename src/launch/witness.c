#include "launch/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system_file.h"

enum {
	STAND_GUARD = -1,
	GUARD_NAP_MS = 50
};

static pid_t witness;
static int line = -1;

static bool is_stopped(pid_t pid)
{
	scoped(vector_release) byte_vector status = system_file_read("/proc/%d/status", pid);
	return strstr(status.items, "\nState:\tT");
}

static void stand_guard(pid_t program)
{
	while (poll(&(struct pollfd){ line, POLLIN }, 1, GUARD_NAP_MS) == 0)
		if (!is_stopped(program))
			kill(getppid(), SIGCONT);
}

static bool take_pending(int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	return sigtimedwait(&one, NULL, &(struct timespec){ 0 }) == number;
}

/* With our command line, it would be hit by whoever looks for ours, and swallow the signal. */
static void take_own_name(void)
{
	static const char name[] = "signal-witness";
	scoped(vector_release) byte_vector command = system_file_read("/proc/self/cmdline");

	prctl(PR_SET_NAME, name);
	if (command.count < sizeof name || strcmp(command.items, program_invocation_name) != 0)
		return;
	memset(program_invocation_name, 0, command.count);
	memcpy(program_invocation_name, name, sizeof name);
}

static void testify(pid_t program)
{
	for (int question; read(line, &question, sizeof question) == sizeof question;) {
		if (question == STAND_GUARD) {
			stand_guard(program);
			continue;
		}
		bool got = take_pending(question);
		if (write(line, &got, sizeof got) != sizeof got)
			break;
	}
}

pid_t witness_start(pid_t program, struct hub *hub)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	witness = fork();
	line = ends[witness == 0];
	close(ends[witness != 0]);
	if (witness == 0) {
		take_own_name();
		testify(program);
		hub->closed = true;
		_exit(0);
	}
	return witness;
}

void witness_dismiss(void)
{
	close(line);
	if (witness > 0 && kill(witness, SIGKILL) == 0)
		waitpid(witness, NULL, 0);
}

static bool ask(int question)
{
	return send(line, &question, sizeof question, MSG_NOSIGNAL) == sizeof question;
}

bool witness_got(int number)
{
	bool got = false;
	return ask(number) && read(line, &got, sizeof got) == sizeof got && got;
}

void witness_stand_guard(void)
{
	ask(STAND_GUARD);
}
