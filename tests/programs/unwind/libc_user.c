/*
 * A subject for single_step: the C library's assembly, system calls and callbacks. It takes no
 * lock, since a store-conditional that is stepped through never succeeds.
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, 1);
}

void subject(void)
{
	struct timespec now;
	char text[32];
	jmp_buf place;

	if (setjmp(place))
		abort();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	syscall(SYS_gettid);
	signal(SIGUSR2, SIG_IGN);
	snprintf(text, sizeof text, "unsorted %g", 0.5);
	qsort(text, strlen(text), 1, compare);
	close(-1);
}
