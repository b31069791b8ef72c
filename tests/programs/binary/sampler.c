/*
 * Runs kernels 1 to N of the file that it is linked with. For each interruption by a timer it
 * prints the kernel and the ELF addresses on the stack, outermost first. It needs no profiler, so
 * it can judge one.
 */
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum {
	SAMPLE_COUNT = 150,
	DEPTH_LIMIT = 24,
	INTERRUPTED = 2 /* after the handler and the code that returns from it */
};

void run_kernel(int number, int size);

static char *stacks[SAMPLE_COUNT][DEPTH_LIMIT];
static int depths[SAMPLE_COUNT];
static volatile sig_atomic_t taken = SAMPLE_COUNT;

static void sample(int signal __attribute__((unused)))
{
	if (taken < SAMPLE_COUNT) {
		/* NOLINTNEXTLINE(bugprone-signal-handler): safe once it has been called */
		depths[taken] = backtrace((void **)stacks[taken], DEPTH_LIMIT);
		taken++;
	}
}

static void print_stack(int kernel, char **stack, int depth)
{
	extern const char __executable_start[], etext[];

	printf("%d", kernel);
	while (depth-- > INTERRUPTED) {
		const char *at = stack[depth] - (depth > INTERRUPTED);
		if (at >= __executable_start && at < etext)
			printf(" %lx", (unsigned long)at - _r_debug.r_map->l_addr);
	}
	puts("");
}

int main(int argc __attribute__((unused)), char **argv)
{
	backtrace((void **)stacks[0], DEPTH_LIMIT); /* loads the unwinder */
	signal(SIGALRM, sample);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 97 }, { 0, 97 } }, NULL);
	for (int kernel = 1; kernel <= atoi(argv[1]); kernel++) {
		run_kernel(kernel, 4001);
		for (taken = 0; taken < SAMPLE_COUNT;)
			run_kernel(kernel, 4001);
		for (int i = 0; i < SAMPLE_COUNT; i++)
			print_stack(kernel, stacks[i], depths[i]);
	}
}
