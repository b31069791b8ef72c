#include "runtime/signal/handler.h"

#include <ucontext.h>

#include "runtime/signal/arch.h"
#include "runtime/signal/counters.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/sample.h"
#include "runtime/signal/writer.h"

enum {
	WRITER_PAUSE_NS = 100 * 1000,
	WRITER_PAUSE_LIMIT = 1000
};

static struct kernel_sigaction own_action, replaced_action;
static atomic_int asked_writers;

static long kernel_sigaction(const struct kernel_sigaction *action, struct kernel_sigaction *old)
{
	return syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, action, old, sizeof action->mask);
}

static void pass_on(siginfo_t *info, ucontext_t *context)
{
	void (*plain)(int) = (void (*)(int))(void (*)(void))replaced_action.handler;

	if (plain == SIG_IGN)
		return;
	if (plain == SIG_DFL) {
		kernel_sigaction(&replaced_action, NULL);
		syscall(SYS_tkill, current_thread_id(), SAMPLE_SIGNAL);
		return;
	}
	/* A cancellation does not come back, and must not leave our mask behind. */
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &context->uc_sigmask, NULL,
		sizeof own_action.mask);
	replaced_action.handler(SAMPLE_SIGNAL, info, context);
}

static void write_held_back(struct thread *thread)
{
	if (thread && !thread->busy) {
		writer_room(thread);
		writer_commit(thread);
	}
	asked_writers--;
}

void handler_ask_to_write(pid_t thread_id)
{
	siginfo_t info = { .si_code = SI_QUEUE };
	KEEP_ERRNO;

	info.si_value.sival_ptr = &asked_writers;
	asked_writers++;
	if (syscall(SYS_rt_tgsigqueueinfo, syscall(SYS_getpid), thread_id, SAMPLE_SIGNAL, &info))
		asked_writers--;
}

void handler_await_writers(void)
{
	KEEP_ERRNO;

	for (int i = 0; i < WRITER_PAUSE_LIMIT && asked_writers; i++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = WRITER_PAUSE_NS }, NULL);
}

static void on_signal(int number UNUSED, siginfo_t *info, void *context)
{
	struct thread *thread = current_thread;
	KEEP_ERRNO;

	if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &asked_writers) {
		write_held_back(thread);
	} else if (info->si_code != SI_TIMER && info->si_code <= 0) {
		pass_on(info, context);
	} else if (!thread || thread->stopped ||
		   (info->si_code != SI_TIMER && counters_overflow(thread, info, context)) ||
		   !sample_is_wanted(thread, info->si_code == SI_TIMER)) {
		return;
	} else if (thread->busy) {
		thread->sample_due = true;
	} else {
		/* The program may have a signal stack of its own, too small for a walk. */
		thread->busy = true;
		call_on_stack(thread, context, sample_take, thread->work_stack_top);
		thread->busy = false;
	}
}

bool handler_install(const struct kernel_sigaction *model)
{
	own_action = *model;
	own_action.handler = on_signal;
	own_action.flags |= SA_SIGINFO | SA_ONSTACK | SA_RESTART;
	own_action.flags &= ~(unsigned long)(SA_NODEFER | SA_RESETHAND);
	own_action.mask = UINT64_MAX;
	return kernel_sigaction(&own_action, &replaced_action) == 0;
}

void handler_reinstall(void)
{
	struct kernel_sigaction current;
	KEEP_ERRNO;

	if (kernel_sigaction(NULL, &current) || current.handler == on_signal)
		return;
	replaced_action = current;
	kernel_sigaction(&own_action, NULL);
}

void sample_signal_mask(int how)
{
	uint64_t set = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
	syscall(SYS_rt_sigprocmask, how, &set, NULL, sizeof set);
}
