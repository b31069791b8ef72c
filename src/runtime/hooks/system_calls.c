/* syscall() and prctl(), which do many things, of which a few concern us. */
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "runtime/core/process.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/synchronisation.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"

enum {
	HIGHEST_ERRNO = 4095
};

typedef long syscall_function(long number, WORDS);

static struct primitive futex_wait = { { "futex wait", PATH_HANDOVER + HANDOVER_SEMAPHORE },
				       { "syscall" } };
static const struct path_name futex_wake = { "futex wake", PATH_HANDOVER + HANDOVER_SEMAPHORE };

HOOK_PREPARE(prctl)

__attribute__((constructor)) static void find_syscall(void)
{
	hook_next(&futex_wait.function.code, futex_wait.function.text);
}

/* Allocators use futexes while they start, when dlsym might call back into them. */
static long syscall_without_libc(long number, WORDS)
{
	long result = kernel_call(a, b, c, d, e, f, number);

	if (result >= 0 || result < -HIGHEST_ERRNO)
		return result;
	errno = (int)-result;
	return -1;
}

static long call_futex(WORDS)
{
	return ((syscall_function *)futex_wait.function.code)(SYS_futex, a, b, c, d, e, f);
}

/* Libraries ask what the kernel can do with arguments that it must refuse, which confine nobody. */
static bool confines(long number, long a, long b, long c)
{
	if (number == SYS_seccomp)
		return (int)a == SECCOMP_SET_MODE_FILTER
			       ? c
			       : (int)a == SECCOMP_SET_MODE_STRICT && !(int)b;
	if (number == SYS_prctl && (int)a == PR_SET_SECCOMP)
		return b == SECCOMP_MODE_STRICT || c;
	return number == SYS_prctl && (int)a == PR_SET_TSC && (int)b == PR_TSC_SIGSEGV;
}

/*
 * Afterwards any system call of ours, or a look at the clock, may kill the thread. So its record
 * ends here. That of a main thread ends as at an exec, for the collector to go on from outside.
 */
static __attribute__((noinline)) long confine(long number, long a, long b, long c)
{
	struct thread *thread = process_own_thread();

	if (!thread)
		return syscall_without_libc(number, a, b, c, 0, 0, 0);
	if (thread->id == process.pid)
		thread_close(thread, THREAD_REPLACED, program_invocation_name);
	else
		thread_close(thread, THREAD_RETURNED, NULL);

	long result = syscall_without_libc(number, a, b, c, 0, 0, 0);
	if (result < 0) {
		thread_reopen(thread);
	} else {
		thread_leave_unmeasured();
		process.is_confined = true;
		process.hub->confined_threads++;
	}
	return result;
}

/* C++ and Rust wait on futexes this way. Other calls leave by a jump, as vfork needs. */
EXPORTED long hook_syscall(long number, WORDS) __asm__("syscall");
long hook_syscall(long number, WORDS)
{
	syscall_function *real =
		atomic_load_explicit(&futex_wait.function.code, memory_order_relaxed);
	int operation = number == SYS_futex ? (int)b & FUTEX_CMD_MASK : -1;

	if (unlikely(confines(number, a, b, c)))
		return confine(number, a, b, c);
	if (unlikely(!real))
		return syscall_without_libc(number, a, b, c, d, e, f);
	if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)
		return await(&futex_wait, call_futex, a, b, c, d, e, f);
	if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
		signal_if_awaited(&futex_wake, a);
	return real(number, a, b, c, d, e, f);
}

EXPORTED int hook_prctl(int option, long b, long c, long d, long e) __asm__("prctl");
int hook_prctl(int option, long b, long c, long d, long e)
{
	if (confines(SYS_prctl, option, b, c))
		return (int)confine(SYS_prctl, option, b, c);
	/* Sanitizers and allocators call it before dlsym works. */
	if (!next_prctl)
		return (int)syscall_without_libc(SYS_prctl, option, b, c, d, e, 0);
	return NEXT(prctl)(option, b, c, d, e);
}
