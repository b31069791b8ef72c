#include <poll.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "runtime/work.h"

static volatile sig_atomic_t received;

static void count(int number)
{
	received += number > 0;
}

static void treat_all(void (*how)(int))
{
	for (int number = 1; number < NSIG; number++)
		signal(number, how);
	burn(0.1);
}

FRAME static void reset_all(void)
{
	treat_all(SIG_DFL);
	treat_all(SIG_IGN);
	treat_all(count);
	EXPECT(received == 0);
}

FRAME static void block_all(void)
{
	sigset_t all, pending;

	memset(&all, 0xff, sizeof all);
	EXPECT(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
	burn(0.3);
	EXPECT(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static sigjmp_buf recovery;

static void recover(int number)
{
	siglongjmp(recovery, number);
}

FRAME static void own_faults(void)
{
	volatile char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static volatile int faults;

	EXPECT(sigaction(SIGSEGV,
			 &(struct sigaction){ .sa_handler = recover, .sa_flags = SA_ONSTACK },
			 NULL) == 0);
	if (sigsetjmp(recovery, 1))
		faults++;
	burn(0.0003);
	if (faults < 1000)
		*page = 1;
}

FRAME static void signal_stacks(void)
{
	static char large[1 << 16], tiny[2048];
	stack_t seen;

	EXPECT(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
	burn(0.1);
	EXPECT(sigaltstack(&(stack_t){ .ss_sp = large, .ss_size = sizeof large }, NULL) == 0);
	burn(0.1);
	EXPECT(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == large);
	/* Too small for a signal frame on many processors; some kernels refuse it. */
	if (sigaltstack(&(stack_t){ .ss_sp = tiny, .ss_size = sizeof tiny }, NULL) == 0)
		EXPECT(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == tiny);
	burn(0.1);
}

FRAME static void whole_sleeps(void)
{
	for (int i = 0; i < 1000; i++) {
		burn(0.0003);
		EXPECT(nanosleep(&(struct timespec){ 0, 50000 }, NULL) == 0);
		EXPECT(ppoll(NULL, 0, &(struct timespec){ 0, 50000 }, NULL) == 0);
	}
}

/* Says when it is ready, counts real-time signals, which queue, and ends at a line of input. */
FRAME static void count_signals(void)
{
	char line;

	signal(SIGRTMIN, count);
	burn(0.2);
	printf("%d\n", getpid());
	fflush(stdout);
	while (read(STDIN_FILENO, &line, 1) < 0)
		;
	printf("%d\n", received);
}

FRAME static void crash(void)
{
	burn(0.2);
	raise(SIGSEGV);
}

PLAY_ONE_OF(SCENE(reset_all), SCENE(block_all), SCENE(own_faults), SCENE(signal_stacks),
	    SCENE(whole_sleeps), SCENE(count_signals), SCENE(crash))
