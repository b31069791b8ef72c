/* Preloaded, it puts the time of day WRONG_MS off, but only for tarry: programs keep the truth. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	const char *wrong_ms = getenv("WRONG_MS");
	int status = (int)syscall(SYS_clock_gettime, clock_id, tp);

	if (clock_id == CLOCK_REALTIME && wrong_ms &&
	    strcmp(program_invocation_short_name, "tarry") == 0) {
		long long ns = tp->tv_sec * 1000000000LL + tp->tv_nsec +
			       strtoll(wrong_ms, NULL, 10) * 1000000;
		*tp = (struct timespec){ ns / 1000000000, ns % 1000000000 };
	}
	return status;
}
