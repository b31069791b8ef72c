#include "launch/inspect/freeze.h"

#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <sys/reg.h>
#endif

#include "base/clock.h"

/*
 * A thread that waits for a core stops only when it gets one, so several are asked at a time. But
 * each that stands also waits for those before it.
 */
enum {
	ASKED_AT_ONCE = 64,
	SHORTEST_TURN_NS = 100 * 1000,
	NAP_NS = 2 * 1000 * 1000,
	PATIENCE_NS = 1000 * 1000 * 1000
};

struct unwind_registers registers_from_kernel(const elf_gregset_t kernel)
{
	struct unwind_registers registers = { .interrupted = true };

#ifdef __x86_64__
	static const uint8_t order[] = { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
					 R8,  R9,  R10, R11, R12, R13, R14, R15 };
	for (size_t i = 0; i < COUNT_OF(order); i++)
		registers.value[i] = kernel[order[i]];
	registers.pc = kernel[RIP];
	registers.known = UNWIND_BIT(COUNT_OF(order)) - 1;
#else
	enum {
		GENERAL_COUNT = 32,
		POWER_LINK = 36
	};
	for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
		registers.value[i] = kernel[i < GENERAL_COUNT ? i : POWER_LINK];
	registers.pc = kernel[GENERAL_COUNT];
	registers.known = UNWIND_BIT(UNWIND_REGISTER_COUNT) - 1;
#endif
	return registers;
}

/* epoll_wait and a few more fail with EINTR after any stop. This has them start over instead. */
static void restart_interrupted_call(pid_t tid UNUSED, const elf_gregset_t kernel UNUSED)
{
#ifdef __x86_64__
	const long restart_unless_handled = -514; /* the kernel's ERESTARTNOHAND */

	if ((long)kernel[ORIG_RAX] >= 0 && (long)kernel[RAX] == -EINTR)
		ptrace(PTRACE_POKEUSER, tid, RAX * sizeof(long), restart_unless_handled);
#endif
}

/* Returns false if it has not stopped yet. */
static bool visit_if_stopped(struct freeze_target *target, freeze_visitor *visit)
{
	siginfo_t stop = { 0 };
	elf_gregset_t kernel;
	struct iovec space = { kernel, sizeof kernel };

	/* The stop is left uncollected, so its signal is delivered even if we are killed. */
	int failed = waitid(P_PID, target->tid, &stop, WSTOPPED | __WALL | WNOHANG | WNOWAIT);
	if (!failed && !stop.si_pid)
		return false;
	target->outcome = FREEZE_GONE;
	if (failed || ptrace(PTRACE_GETREGSET, target->tid, NT_PRSTATUS, &space))
		return true;

	struct unwind_registers registers = { 0 };
	if (space.iov_len == sizeof kernel) {
		registers = registers_from_kernel(kernel);
		if (stop.si_status == (PTRACE_EVENT_STOP << 8 | SIGTRAP))
			restart_interrupted_call(target->tid, kernel);
	}
	visit(target->context, &registers);
	target->outcome = FREEZE_DONE;
	ptrace(PTRACE_DETACH, target->tid, 0, (long)(stop.si_status >> 8 ? 0 : stop.si_status));
	return true;
}

static bool ask_to_stop(struct freeze_target *target)
{
	if (ptrace(PTRACE_SEIZE, target->tid, 0, 0) || ptrace(PTRACE_INTERRUPT, target->tid, 0, 0))
		target->outcome = errno == ESRCH ? FREEZE_GONE : FREEZE_REFUSED;
	else
		target->outcome = FREEZE_TIMED_OUT;
	return target->outcome == FREEZE_TIMED_OUT;
}

struct tracer {
	freeze_list *targets;
	freeze_visitor *visit;
	sigset_t child_signal;
};

static void *trace(void *argument)
{
	struct tracer *tracer = argument;
	scoped(vector_release) VECTOR(struct freeze_target *) asked = { 0 };
	size_t next = 0, given_up = 0; /* the first of `asked` that are slow: they take no place */
	uint64_t news_ns = clock_ns(CLOCK_MONOTONIC);

	while (next < tracer->targets->count || asked.count > given_up) {
		bool has_room =
			next < tracer->targets->count && asked.count - given_up < ASKED_AT_ONCE;
		if (has_room && ask_to_stop(&tracer->targets->items[next++]))
			vector_push(&asked, &tracer->targets->items[next - 1]);

		size_t kept = 0, before = asked.count, slow = given_up;
		for (size_t i = 0; i < before; i++) {
			if (!visit_if_stopped(asked.items[i], tracer->visit))
				asked.items[kept++] = asked.items[i];
			else if (i < slow)
				given_up--;
		}
		asked.count = kept;
		if (has_room || kept < before)
			news_ns = clock_ns(CLOCK_MONOTONIC);
		else if (clock_ns(CLOCK_MONOTONIC) > news_ns + PATIENCE_NS)
			given_up = kept;
		else
			sigtimedwait(&tracer->child_signal, NULL, &(struct timespec){ 0, NAP_NS });
	}
	return NULL;
}

/* Few users may raise a priority, but any may ask for short turns, which then come sooner. */
void freeze_ask_for_precedence(void)
{
	struct { /* the kernel's struct sched_attr, which older C libraries lack */
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t turn_ns, deadline_ns, period_ns;
	} scheduling = { 0 };

	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) ||
	    scheduling.policy != SCHED_OTHER)
		return;
	scheduling.turn_ns = SHORTEST_TURN_NS;
	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

/* The tracer is a thread of its own, because its end releases those that never stopped. */
void freeze_each(freeze_list *targets, freeze_visitor *visit)
{
	struct tracer tracer = { targets, visit };
	sigset_t all, before;
	pthread_t thread;

	vector_each(target, targets)
		target->outcome = FREEZE_REFUSED;
	sigemptyset(&tracer.child_signal);
	sigaddset(&tracer.child_signal, SIGCHLD);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (targets->count && pthread_create(&thread, NULL, trace, &tracer) == 0)
		pthread_join(thread, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
