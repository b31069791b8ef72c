/* crash HOW: fails in one of many ways. Lines that tests look for carry a mark. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static int *volatile wild = (int *)0x10;
static volatile int zero, sink;
static sigjmp_buf rescue;

static KEPT void store(void)
{
	*wild = 1; /* mark: store */
}

static KEPT void divide(void)
{
	sink = sink / zero; /* mark: divide */
	raise(SIGFPE);	    /* where dividing by zero is no fault */
}

static KEPT void insist(void)
{
	assert(zero); /* mark: insist */
}

static KEPT void recurse(void) /* NOLINT(misc-no-recursion) */
{
	if (!zero)
		recurse(); /* mark: recurse */
	sink++;
}

static KEPT void give_up(void)
{
	raise(SIGKILL); /* mark: give_up */
	sink++;
}

static void *store_later(void *unused)
{
	usleep(300 * 1000);
	store();
	return unused;
}

static KEPT void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, store_later, NULL);
	pthread_join(thread, NULL); /* mark: join */
}

static void leave(int number, siginfo_t *info, void *context)
{
	_exit(context && number == SIGSEGV && info->si_addr == wild ? 7 : 8);
}

static void raise_again(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void call_abort(int number)
{
	sink = number;
	abort();
}

static void only_return(int number)
{
	sink = number;
}

static void jump(int number)
{
	siglongjmp(rescue, number);
}

static void handler_exits(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = leave, .sa_flags = SA_SIGINFO },
		  NULL);
	store();
}

static void handler_raises(void)
{
	signal(SIGSEGV, raise_again);
	store();
}

static void handler_aborts(void)
{
	signal(SIGSEGV, call_abort);
	store();
}

static void handler_runs_once(void)
{
	sigaction(SIGSEGV,
		  &(struct sigaction){ .sa_handler = only_return, .sa_flags = SA_RESETHAND }, NULL);
	store();
}

static void survive(void)
{
	signal(SIGSEGV, jump);
	if (!sigsetjmp(rescue, 1))
		store();
	while (sink < 100 * 1000 * 1000)
		sink++;
	exit(3);
}

static void show_setting(void)
{
	struct sigaction now;

	sigaction(SIGSEGV, NULL, &now);
	printf("%d %d %d %x\n", now.sa_handler == SIG_DFL, now.sa_handler == jump,
	       now.sa_sigaction == leave, now.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART));
}

static void show_settings(void)
{
	show_setting();
	printf("%d\n", signal(SIGSEGV, jump) == SIG_DFL);
	show_setting();
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = leave, .sa_flags = SA_SIGINFO },
		  NULL);
	show_setting();
	signal(SIGSEGV, SIG_IGN);
	raise(SIGSEGV);
	printf("%d\n", signal(SIGSEGV, SIG_DFL) == SIG_IGN);
	show_setting();
}

#define WAY(function)               \
	{                           \
#function, function \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*function)(void);
	} ways[] = { WAY(store),	  WAY(divide),
		     WAY(insist),	  WAY(recurse),
		     WAY(give_up),	  WAY(in_thread),
		     WAY(handler_exits),  WAY(handler_raises),
		     WAY(handler_aborts), WAY(handler_runs_once),
		     WAY(survive),	  WAY(show_settings) };

	for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
		if (strcmp(argv[1], ways[i].name) == 0)
			ways[i].function(); /* mark: main */
	return 0;
}
