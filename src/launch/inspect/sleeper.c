#include "launch/inspect/sleeper.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "launch/outside/task.h"

/* Returns false unless the thread is off its core and in one. */
static bool find_system_call(pid_t pid, pid_t tid, struct system_call *call)
{
	scoped(vector_release) byte_vector text =
		system_file_read("/proc/%d/task/%d/syscall", pid, tid);
	char *rest = text.items;

	call->number = strtoull(rest, &rest, 0);
	for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
		call->arguments[i] = strtoull(rest, &rest, 0);
	call->sp = strtoull(rest, &rest, 0);
	call->pc = strtoull(rest, &rest, 0);
	return call->pc;
}

struct futex_wait sleeper_futex_wait(pid_t pid, pid_t tid)
{
	enum {
		ADDRESS,
		OPERATION,
		VALUE,
		TIMEOUT
	};
	struct system_call call;
	const uint64_t *word = call.arguments;
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	if (!find_system_call(pid, tid, &call) || call.number != SYS_futex)
		return (struct futex_wait){ 0 };
	int command = (int)word[OPERATION] & FUTEX_CMD_MASK;
	bool locks = command == FUTEX_LOCK_PI || command == FUTEX_WAIT;
	if (word[TIMEOUT] || !(locks || command == FUTEX_WAIT_BITSET))
		return (struct futex_wait){ 0 };
	if (locks)
		family_read(pid, word[ADDRESS], &mutex, sizeof mutex);
	/* Robust mutexes and joins use shared futexes, though no other process is meant. */
	bool is_own = (word[OPERATION] & FUTEX_PRIVATE_FLAG) ||
		      family_thread_state(pid, locks ? mutex.__data.__owner : (pid_t)word[VALUE]);
	return (struct futex_wait){ is_own ? word[ADDRESS] : 0, mutex.__data.__owner, word[VALUE] };
}

static uint64_t cpu_ns_of(pid_t tid)
{
	struct task_times times = { 0 };

	task_times_read(tid, tid, &times);
	return times.cpu_ns;
}

bool sleeper_find(struct sleeper *sleeper, pid_t tid)
{
	*sleeper = (struct sleeper){ tid, cpu_ns_of(tid) };
	return sleeper->cpu_ns && find_system_call(tid, tid, &sleeper->call);
}

/* In this order, because the CPU time of a thread that runs is behind. */
bool sleeper_has_slept_on(const struct sleeper *sleeper)
{
	struct system_call call;

	return find_system_call(sleeper->tid, sleeper->tid, &call) &&
	       cpu_ns_of(sleeper->tid) == sleeper->cpu_ns;
}

struct unwind_registers sleeper_registers(const struct sleeper *sleeper)
{
	return (struct unwind_registers){ .pc = sleeper->call.pc,
					  .value[UNWIND_SP] = sleeper->call.sp,
					  .known = UNWIND_BIT(UNWIND_SP),
					  .interrupted = true };
}

bool sleeper_is_fragile(const struct sleeper *sleeper)
{
	const uint64_t *arguments = sleeper->call.arguments;

	switch (sleeper->call.number) {
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
	case SYS_recvmmsg:
		return true;
	case SYS_recvfrom:
		return arguments[3] & MSG_WAITALL;
	case SYS_recvmsg:
		return arguments[2] & MSG_WAITALL;
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
	case SYS_epoll_pwait:
		return (int)arguments[3] > 0;
	case SYS_rt_sigtimedwait:
		return arguments[2];
	case SYS_semtimedop:
		return arguments[3];
	default:
		return false;
	}
}
