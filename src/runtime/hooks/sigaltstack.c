/* Shows the program its own signal stack, or none, while ours is in place. */
#include "runtime/core/hook.h"
#include "runtime/core/threads.h"

HOOK_PREPARE(sigaltstack)

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
	struct thread *thread = current_thread;
	stack_t wanted = stack ? *stack : (stack_t){ 0 }, actual;

	if (!thread || !thread->own_signal_stack.ss_sp)
		return NEXT(sigaltstack)(stack, old);
	if (NEXT(sigaltstack)(stack, &actual))
		return -1;

	if (old && actual.ss_sp != thread->own_signal_stack.ss_sp) {
		*old = actual;
	} else if (old) {
		*old = thread->program_signal_stack;
		if (!(old->ss_flags & SS_DISABLE))
			old->ss_flags |= actual.ss_flags & SS_ONSTACK;
	}
	if (stack) {
		thread->program_signal_stack =
			wanted.ss_flags & SS_DISABLE ? (stack_t){ .ss_flags = SS_DISABLE } : wanted;
		if (!signal_stack_serves_us(&wanted))
			syscall(SYS_sigaltstack, &thread->own_signal_stack, NULL);
	}
	return 0;
}
