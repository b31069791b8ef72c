/*
 * Preloaded, this makes the kernel seem to have hardware counters, with known counts:
 *
 *	cycles		page faults, with precise addresses up to :pp
 *	instructions	page faults, but only on the core PRETEND_CORE, as if it took turns
 *	raw events	page faults
 *
 * With PRETEND_PARANOID, counting in the kernel is forbidden.
 * The runtime starts before this does, so under `tarry run` only a forked child is deceived.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long (*real)(long number, ...);
static long chosen_core = -1;
static int is_paranoid;

__attribute__((constructor)) static void start(void)
{
	const char *core = getenv("PRETEND_CORE");

	real = dlsym(RTLD_NEXT, "syscall");
	chosen_core = core ? strtol(core, NULL, 10) : -1;
	is_paranoid = getenv("PRETEND_PARANOID") != NULL;
}

static long open_event(struct perf_event_attr event, const long *word)
{
	long core = (int)word[2];

	if (is_paranoid && !event.exclude_kernel) {
		errno = EACCES;
		return -1;
	}

	if (event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_RAW) {
		int takes_turns = event.type == PERF_TYPE_HARDWARE &&
				  event.config == PERF_COUNT_HW_INSTRUCTIONS && chosen_core >= 0;
		if (event.precise_ip > 2 || (takes_turns && core >= 0 && core != chosen_core)) {
			errno = event.precise_ip > 2 ? EOPNOTSUPP : ENOENT;
			return -1;
		}
		/* As Linux does on Intel's processors, with a buffer for a thousand samples. */
		if (event.precise_ip && !event.freq && !event.wakeup_events)
			event.sample_period *= 1000;
		core = takes_turns ? chosen_core : core;
		event.type = PERF_TYPE_SOFTWARE;
		event.config = PERF_COUNT_SW_PAGE_FAULTS;
		event.sample_period = event.freq ? 10 : event.sample_period;
		event.precise_ip = event.freq = 0;
	}
	return real(SYS_perf_event_open, &event, word[1], core, word[3], word[4]);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
long syscall(long number, ...)
{
	va_list arguments;
	long word[6];

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if (!real)
		start();
	if (number == SYS_perf_event_open)
		return open_event(*(const struct perf_event_attr *)word[0], word);
	return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
