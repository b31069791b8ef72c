/*
 * Unwinds at every instruction of subject() and compares with the truth: a shadow stack for the
 * calls inside it, and libgcc's unwinder for the frames around it.
 *
 * usage: single_step main|thread|signal|altstack|fiber
 * Prints counts of instructions: all, then those with a guess, a cut stack and a wrong stack.
 */
#include "process.h"
#include "stepper.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unwind.h>

void subject(void);

enum {
	MAX_FRAMES = 300
};

static struct unwind_target target;
static struct unwind_cache cache;
static uintptr_t outer[MAX_FRAMES];
static size_t outer_count, outer_limit = MAX_FRAMES;
static unsigned long steps, guessed, cut, wrong;
static char other_stack[1 << 20];

static void print_frames(const char *title, const uintptr_t *frames, size_t count)
{
	fprintf(stderr, "%s:", title);
	for (size_t i = 0; i < count; i++) {
		Dl_info info = { .dli_fname = "/" };
		dladdr((void *)frames[i], &info);
		fprintf(stderr, " %s+%lx", basename(info.dli_fname),
			frames[i] - (uintptr_t)info.dli_fbase);
	}
	fprintf(stderr, "\n");
}

static void check_step(const void *ucontext, const struct shadow_stack *shadow)
{
	uintptr_t frames[MAX_FRAMES], truth[2 * MAX_FRAMES];
	struct unwind_walk walk = { .frames = frames, .capacity = MAX_FRAMES };
	struct unwind_registers registers;
	size_t count = 0, same = 0;

	unwind_registers_from_context(&registers, ucontext);
	enum unwind_end end = unwind(&registers, &target, &cache, &walk);

	truth[count++] = registers.pc;
	for (size_t i = shadow->depth; i--;)
		truth[count++] = shadow->calls[i].return_address - 1;
	for (size_t i = 1; i < outer_count; i++) /* the first is step_through() again */
		truth[count++] = outer[i];
	/* A trampoline is given by its own address, which libgcc takes for a return address. */
	while (same < MIN(count, walk.count) &&
	       frames[same] - truth[same] <= (same > shadow->depth))
		same++;

	/* libgcc does not know every signal trampoline; then the rest is only checked to be whole.
	 */
	bool truth_is_cut = same == count && !target.find_module(NULL, truth[count - 1]);
	bool is_wrong =
		(same < walk.count && !truth_is_cut) || (end == UNWIND_COMPLETE && same < count);
	steps++;
	guessed += walk.guessed;
	wrong += is_wrong;
	cut += !is_wrong && end != UNWIND_COMPLETE;
	if ((is_wrong || end != UNWIND_COMPLETE) && wrong + cut <= 10) {
		print_frames(unwind_end_text(end), frames, walk.count);
		print_frames("expected", truth, count);
	}
}

static _Unwind_Reason_Code add_outer_frame(struct _Unwind_Context *context, void *data)
{
	int interrupted;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);

	(void)data;
	if (pc)
		outer[outer_count++] = pc - !interrupted;
	return outer_count < outer_limit ? _URC_NO_REASON : _URC_END_OF_STACK;
}

KEEP static void step_through(void)
{
	_Unwind_Backtrace(add_outer_frame, NULL);
	stepper_arm(subject, check_step);
	subject();
	printf("%lu %lu %lu %lu\n", steps, guessed, cut, wrong);
}

static void *in_thread(void *argument)
{
	target = process_target();
	step_through();
	return argument;
}

static void in_handler(int signal)
{
	(void)signal;
	step_through();
}

static int run_in_handler(int flags)
{
	stack_t stack = { .ss_sp = other_stack, .ss_size = sizeof other_stack };
	struct sigaction action = { .sa_handler = in_handler, .sa_flags = flags | SA_SIGINFO };

	return sigaltstack(&stack, NULL) || sigaction(SIGUSR1, &action, NULL) || raise(SIGUSR1);
}

static int run_in_fiber(void)
{
	static ucontext_t home, fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = sizeof other_stack };
	fiber.uc_link = &home;
	outer_limit = 2; /* libgcc may not know where a fiber ends */
	makecontext(&fiber, step_through, 0);
	return swapcontext(&home, &fiber);
}

int main(int argc, char **argv)
{
	const char *place = argc > 1 ? argv[1] : "main";
	pthread_t thread;

	target = process_target();
	memset(other_stack, 0xa5, sizeof other_stack);
	if (!strcmp(place, "thread"))
		return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
	if (!strcmp(place, "signal") || !strcmp(place, "altstack"))
		return run_in_handler(*place == 'a' ? SA_ONSTACK : 0);
	if (!strcmp(place, "fiber"))
		return run_in_fiber();
	step_through();
	return 0;
}
