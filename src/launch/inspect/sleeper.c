#include "launch/inspect/sleeper.h"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "launch/outside/task.h"

static uint64_t cpu_ns_of(pid_t tid)
{
	struct task_times times = { 0 };

	task_times_read(tid, tid, &times);
	return times.cpu_ns;
}

bool sleeper_find(struct sleeper *sleeper, pid_t tid)
{
	*sleeper = (struct sleeper){ tid, cpu_ns_of(tid) };
	return sleeper->cpu_ns && family_system_call(tid, tid, &sleeper->call);
}

/* In this order, because the CPU time of a thread that runs is behind. */
bool sleeper_has_slept_on(const struct sleeper *sleeper)
{
	struct system_call call;

	return family_system_call(sleeper->tid, sleeper->tid, &call) &&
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
