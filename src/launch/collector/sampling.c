#include "launch/collector/sampling.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/system_file.h"
#include "format/perf_clock.h"
#include "format/records.h"
#include "format/ticks.h"
#include "launch/launch.h"

/* The kernel uses the TSC only where it is steady and the same on all cores. */
static enum tick_source choose_ticks(void)
{
	scoped(free_pointer) char *source = system_file_line(
		"/sys/devices/system/clocksource/clocksource0/current_clocksource");
	return strcmp(source, "tsc") == 0 ? TICKS_TSC : TICKS_MONOTONIC_RAW;
}

const char *sampling_refusal_cause(int refusal)
{
	scoped(free_pointer) char *paranoia =
		system_file_line("/proc/sys/kernel/perf_event_paranoid");

	if (refusal != EPERM && refusal != EACCES)
		return strerror(refusal);
	return strtol(paranoia, NULL, 10) > 2 ? "kernel.perf_event_paranoid is above 2"
					      : "a container or security policy forbids them";
}

static struct error *explain_refusal(int refusal, uint32_t rate_hz, uint32_t tick_hz)
{
	return error_new("sampling at the kernel's tick rate of %u Hz and not %u: more needs perf "
			 "events, and %s",
			 tick_hz, rate_hz, sampling_refusal_cause(refusal));
}

struct error *sampling_choose(struct hub *hub, uint32_t rate_hz)
{
	if (!rate_hz) {
		hub->tick_source = TICKS_MONOTONIC_RAW;
		hub->sampler = SAMPLER_NONE;
		return NULL;
	}

	struct timespec resolution = { 0 };
	uint64_t period_ns = NS_PER_SECOND / rate_hz;
	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	uint64_t tick_ns = MAX(timespec_ns(resolution), 1);
	hub->tick_source = choose_ticks();
	hub->rate_hz = rate_hz;
	hub->sampler = SAMPLER_CPU_TIMER;
	/* CPU timers fire only at ticks. To be due at every one, the period must be shorter. */
	hub->timer_period_ns = period_ns > tick_ns + tick_ns / 50 ? period_ns : tick_ns / 2;
	if (period_ns >= tick_ns - tick_ns / 50)
		return NULL;

	scoped(descriptor_release) int event = perf_clock_open(rate_hz);
	if (event >= 0)
		hub->sampler = SAMPLER_PERF_CLOCK;
	return event >= 0 || rate_hz == DEFAULT_RATE_HZ
		       ? NULL
		       : explain_refusal(errno, rate_hz, (NS_PER_SECOND + tick_ns / 2) / tick_ns);
}
