/*
 * Gives a crash its stack. For each signal of a fault, a stand-in takes the place of the program's
 * handler or of the default action, records the signal, and then does what that would have done.
 * The program sees its own settings.
 */
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/signal/fault.h"
#include "runtime/signal/memory.h"

typedef void handler(int number, siginfo_t *info, void *context);

/* Past any library that stands in for sigaction: UCX's would ignore us. */
int libc_sigaction(int number, const struct sigaction *action,
		   struct sigaction *old) __asm__("__sigaction");

static const int fault_signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP };

enum {
	STAND_IN_COUNT = 16,
	CHANGED_FLAGS = SA_SIGINFO | SA_ONSTACK
};

/* A stand-in keeps its role for good, since a library may have saved its address to chain to. */
static struct role {
	handler *theirs; /* or SIG_DFL */
	_Atomic bool is_set;
	int flags; /* theirs, of CHANGED_FLAGS */
} roles[STAND_IN_COUNT];
static _Atomic unsigned role_count;

/* The signal comes again as the handler returns, so a core shows the fault's own registers. */
static __attribute__((noinline)) void die_by_default(siginfo_t *info)
{
	uint64_t all = UINT64_MAX;
	KEEP_ERRNO;

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
	libc_sigaction(info->si_signo, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	if (syscall(SYS_rt_tgsigqueueinfo, getpid(), current_thread_id(), info->si_signo, info))
		syscall(SYS_tkill, current_thread_id(), info->si_signo);
}

static void stand_in(int number, siginfo_t *info, void *context, handler *theirs)
{
	if (info && context)
		fault_record(info, context, !theirs);
	if (theirs)
		theirs(number, info, context);
	else
		die_by_default(info ? info : &(siginfo_t){ .si_signo = number });
}

#define EACH_STAND_IN(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE(index)                                                            \
	static void stand_in_##index(int number, siginfo_t *info, void *context) \
	{                                                                        \
		stand_in(number, info, context, roles[index].theirs);            \
	}
#define LIST(index) stand_in_##index,
EACH_STAND_IN(DEFINE)
static handler *const stand_ins[STAND_IN_COUNT] = { EACH_STAND_IN(LIST) };

static const struct role *role_of(handler *function)
{
	for (size_t i = 0; i < STAND_IN_COUNT; i++)
		if (stand_ins[i] == function)
			return &roles[i];
	return NULL;
}

/* NULL once all have a role. */
static handler *stand_in_for(const struct sigaction *action)
{
	int flags = action->sa_flags & CHANGED_FLAGS;

	for (size_t i = 0; i < STAND_IN_COUNT; i++)
		if (roles[i].is_set && roles[i].theirs == action->sa_sigaction &&
		    roles[i].flags == flags)
			return stand_ins[i];
	size_t index = role_count < STAND_IN_COUNT ? role_count++ : STAND_IN_COUNT;
	if (index >= STAND_IN_COUNT)
		return NULL;
	roles[index].theirs = action->sa_sigaction;
	roles[index].flags = flags;
	roles[index].is_set = true;
	return stand_ins[index];
}

static bool is_watched(int number)
{
	for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
		if (number == fault_signals[i])
			return process.hub;
	return false;
}

/* Puts a stand-in in the place of whatever the signal does now. */
static void watch(int number)
{
	struct sigaction theirs, ours, replaced;
	KEEP_ERRNO;

	if (!is_watched(number) || libc_sigaction(number, NULL, &theirs) ||
	    theirs.sa_handler == SIG_IGN || role_of(theirs.sa_sigaction))
		return;
	ours = theirs;
	ours.sa_sigaction = stand_in_for(&theirs);
	ours.sa_flags |= theirs.sa_handler == SIG_DFL ? CHANGED_FLAGS : SA_SIGINFO;
	/* Another thread may have set it meanwhile. */
	if (ours.sa_sigaction && libc_sigaction(number, &ours, &replaced) == 0 &&
	    replaced.sa_handler != theirs.sa_handler)
		libc_sigaction(number, &replaced, NULL);
}

static void show_their_own(struct sigaction *action)
{
	const struct role *role = role_of(action->sa_sigaction);

	if (role) {
		action->sa_sigaction = role->theirs;
		action->sa_flags = (action->sa_flags & ~CHANGED_FLAGS) | role->flags;
	}
}

HOOK_PREPARE(sigaction)

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	int failure = NEXT(sigaction)(number, action, old);

	if (!failure && old)
		show_their_own(old);
	if (!failure && action)
		watch(number);
	return failure;
}

static sighandler_t set_handler(void *real, int number, sighandler_t wanted)
{
	struct sigaction old = { .sa_handler = ((sighandler_t(*)(int, sighandler_t))real)(number,
											  wanted) };

	show_their_own(&old);
	watch(number);
	return old.sa_handler;
}

#define SETS_HANDLER(name)                                                                 \
	HOOK_PREPARE(name)                                                                 \
	EXPORTED sighandler_t hook_##name(int number, sighandler_t wanted) __asm__(#name); \
	sighandler_t hook_##name(int number, sighandler_t wanted)                          \
	{                                                                                  \
		return set_handler(hook_next(&next_##name, #name), number, wanted);        \
	}
SETS_HANDLER(signal)
SETS_HANDLER(bsd_signal)
SETS_HANDLER(sysv_signal)
SETS_HANDLER(__sysv_signal)
SETS_HANDLER(sigset)

/* A program that kills itself meets no stand-in. */
static void record_if_deadly(int number)
{
	struct sigaction action;

	if ((number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGQUIT) &&
	    libc_sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
		fault_record(&(siginfo_t){ .si_signo = number }, NULL, number == SIGKILL);
}

HOOK_PREPARE(raise)
HOOK_PREPARE(kill)

EXPORTED int raise(int number)
{
	record_if_deadly(number);
	return NEXT(raise)(number);
}

EXPORTED int kill(pid_t pid, int number)
{
	if (number && pid == process.pid)
		record_if_deadly(number);
	return NEXT(kill)(pid, number);
}

__attribute__((constructor)) static void watch_faults(void)
{
	process_start();
	for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
		watch(fault_signals[i]);
}
