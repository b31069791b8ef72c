#include "runtime/signal/fault.h"

#include "runtime/signal/arch.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/writer.h"

struct fault {
	const siginfo_t *info;
	const void *context;
	const struct unwind_registers *registers; /* if there is no context */
	bool is_fatal;
};

static void walk_and_record(struct thread *thread, const void *argument)
{
	const struct fault *fault = argument;
	const siginfo_t *info = fault->info;
	struct unwind_registers registers;

	if (fault->context)
		unwind_registers_from_context(&registers, fault->context);
	uint32_t path =
		path_of_sample(thread, fault->context ? &registers : fault->registers, NULL);
	uint64_t sender = info->si_pid == process.pid ? 0 : info->si_pid;
	uint64_t detail = info->si_code > 0 ? (uintptr_t)info->si_addr : sender;

	record_with_blob(thread, RECORD_FAULT,
			 FIELDS(ticks_now(), path, info->si_signo, MAX(info->si_code, 0), detail,
				fault->is_fatal),
			 NULL, 0);
	writer_commit(thread);
}

/* A thread stays busy throughout a poll, in which the library may well crash. */
static bool may_record(const struct thread *thread, bool even_if_busy)
{
	return thread && !thread->stopped && thread->id == current_thread_id() &&
	       (!thread->busy || even_if_busy) && process.unloading_threads == thread->unloading;
}

void fault_record(const siginfo_t *info, const void *context, bool is_fatal)
{
	struct thread *thread = current_thread;
	struct unwind_registers here;
	uint64_t all = UINT64_MAX, before;
	KEEP_ERRNO;

	if (!may_record(thread, is_fatal || info->si_code > 0))
		return;
	/* Off the signal stack, a further signal would overwrite what is on it. */
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
	unwind_registers_here(&here);
	process.sampling_threads++;
	call_on_stack(thread, &(struct fault){ info, context, &here, is_fatal }, walk_and_record,
		      thread->work_stack_top);
	process.sampling_threads--;
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
}
