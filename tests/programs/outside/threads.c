/*
 * Spends known CPU time in threads of several kinds: 0.4 s for each.
 * usage: threads KIND... [exec PROGRAM ARGUMENT...]
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;
static sem_t done;

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

KEEP void spin(double seconds)
{
	for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	     seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 200000; i++)
			sink++;
}

KEEP void in_main(void)
{
	spin(0.4);
	sink++;
}

KEEP void under_large_frame(void)
{
	volatile char frame[100000];

	frame[0] = 1;
	spin(0.4);
	sink += frame[0];
}

KEEP void *in_pthread(void *seconds)
{
	spin(*(double *)seconds);
	return NULL;
}

static void run_pthread(double seconds)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, in_pthread, &seconds) || pthread_join(thread, NULL))
		abort();
}

static void one_pthread(void)
{
	run_pthread(0.4);
}

static void short_pthreads(void)
{
	for (int i = 0; i < 200; i++)
		run_pthread(0.002);
}

static void await_done(void)
{
	while (sem_wait(&done) && errno == EINTR)
		continue;
}

KEEP int in_clone(void *unused)
{
	(void)unused;
	spin(0.4);
	return sem_post(&done);
}

static void raw_clone(void)
{
	static _Alignas(16) char stack[1 << 16];

	if (clone(in_clone, stack + sizeof stack,
		  CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, NULL) < 0)
		abort();
	await_done();
}

KEEP void in_timer_thread(union sigval unused)
{
	(void)unused;
	spin(0.4);
	sem_post(&done);
	sink++;
}

/* libc starts this thread without going through the pthread_create that others can replace. */
static void timer_thread(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD,
				  .sigev_notify_function = in_timer_thread };
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL))
		abort();
	await_done();
}

/* No handler of libc's runs in this child, and it does not call exec. */
KEEP void in_raw_child(void)
{
	pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

	if (!child) {
		spin(0.4);
		_exit(0);
	}
	if (waitpid(child, NULL, 0) != child)
		abort();
}

static void moment(void)
{
	spin(0.002);
}

static void nap(void)
{
	if (usleep(500000))
		abort();
}

static void die(void)
{
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "main", in_main },	    { "large", under_large_frame },
		{ "pthread", one_pthread }, { "short", short_pthreads },
		{ "clone", raw_clone },	    { "timer", timer_thread },
		{ "sleep", nap },	    { "die", die },
		{ "child", in_raw_child },  { "moment", moment },
	};

	sem_init(&done, 0, 0);
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "exec") == 0)
			return execv(argv[i + 1], argv + i + 1);
		for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++)
			if (strcmp(argv[i], kinds[k].name) == 0)
				kinds[k].run();
	}
	return 0;
}
