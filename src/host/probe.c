#include "host/probe.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/system_file.h"
#include "format/perf_clock.h"
#include "host/kernel_events.h"

enum {
	HIGHEST_PRECISION = 3,
	LEAST_HARDWARE_PERIOD = 1000,
	/* A prime, so as not to keep step with a loop. A sample costs what a few faults do. */
	PAGE_FAULT_PERIOD = 31,
};

int probe_paranoia(void)
{
	scoped(free_pointer) char *text = system_file_line("/proc/sys/kernel/perf_event_paranoid");
	return (int)strtol(text, NULL, 10);
}

static bool is_software(const struct perf_event_attr *attributes, uint64_t config)
{
	return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == config;
}

/* Leaving the kernel out would make these read 0. */
static bool happens_in_kernel(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_TRACEPOINT || term_counts_switches(attributes);
}

static const char *explain_prohibition(const struct perf_event_attr *attributes)
{
	if (probe_paranoia() > 2)
		return "kernel.perf_event_paranoid is above 2, which forbids all events; lift that "
		       "with 'sysctl kernel.perf_event_paranoid=2'";
	if (probe_paranoia() == 2 && !attributes->exclude_kernel)
		return "counting in the kernel is forbidden; allow it with 'sysctl "
		       "kernel.perf_event_paranoid=1' or CAP_PERFMON";
	return "a container or security policy forbids perf_event_open; give the container "
	       "CAP_PERFMON";
}

char *probe_explain(const struct perf_event_attr *attributes, int failure)
{
	if (failure == EACCES || failure == EPERM)
		return text_copy(explain_prohibition(attributes));
	if (failure == ENOSYS)
		return text_copy("this kernel or sandbox has no perf events");
	if (failure == EMFILE)
		return text_copy("the limit on open files (ulimit -n) is too low");
	if (attributes->type == PERF_TYPE_BREAKPOINT)
		return text_copy(failure == ENOSPC ? "no debug register is free"
						   : "the processor has no breakpoint of that "
						     "address, length and access");
	if (failure != ENOENT && failure != EINVAL && failure != EOPNOTSUPP && failure != ENODEV)
		return text_format("perf_event_open failed: %s", strerror(failure));
	if (attributes->precise_ip && failure != ENOENT)
		return text_copy("this processor cannot sample it with that precision");
	if (attributes->type < PERF_TYPE_MAX && term_is_hardware(attributes) &&
	    !kernel_has_core_counters())
		return text_copy("this machine has no hardware counters, as is usual for a virtual "
				 "one; software events such as task-clock and page-faults work");
	return text_copy(attributes->sample_period ? "this processor cannot sample it"
						   : "this processor does not have it");
}

/* Returns 0 or an errno. */
static int try_open(struct perf_event_attr attributes)
{
	attributes.disabled = true;
	scoped(descriptor_release) int event = perf_open(&attributes, 0);
	return event < 0 ? errno : 0;
}

static void set_domain(struct perf_event_attr *attributes, bool in_user, bool in_kernel)
{
	attributes->exclude_user = !in_user;
	attributes->exclude_kernel = !in_kernel;
	attributes->exclude_hv = !(in_user && in_kernel);
}

static int probe_counting(const struct counter *counter, struct perf_event_attr *attributes)
{
	bool chosen = counter->in_user || counter->in_kernel;

	set_domain(attributes, counter->in_user || !chosen, counter->in_kernel || !chosen);
	int failure = try_open(*attributes);
	if ((failure != EACCES && failure != EPERM) || chosen || happens_in_kernel(attributes))
		return failure;
	set_domain(attributes, true, false);
	return try_open(*attributes);
}

static void set_pace(const struct counter *counter, struct perf_event_attr *attributes,
		     uint32_t rate_hz)
{
	bool is_fault = is_software(attributes, PERF_COUNT_SW_PAGE_FAULTS) ||
			is_software(attributes, PERF_COUNT_SW_PAGE_FAULTS_MIN);

	if (counter->period) {
		attributes->sample_period = counter->period;
	} else if (counter->frequency_hz || term_is_hardware(attributes)) {
		attributes->freq = true;
		attributes->sample_freq = counter->frequency_hz ? counter->frequency_hz : rate_hz;
	} else {
		attributes->sample_period = is_fault ? PAGE_FAULT_PERIOD : 1;
	}
}

/*
 * A signal from inside the kernel would end sleeps. So what is counted there, like all that cannot
 * overflow, is left without a period, and read at the samples of time. So is a clock by default:
 * it runs on in the kernel, and its own samples would charge that time to the code that follows.
 */
static int probe_sampling(const struct counter *counter, struct perf_event_attr *attributes,
			  uint32_t rate_hz)
{
	const struct perf_event_attr plain = *attributes;
	bool highest = counter->precision == PRECISION_HIGHEST;
	int failure = 0;

	if (counter->in_kernel || happens_in_kernel(attributes) ||
	    (term_is_clock(attributes) && !counter->period && !counter->frequency_hz))
		return probe_counting(counter, attributes);
	set_domain(attributes, true, false);
	set_pace(counter, attributes, rate_hz);
	int most = !term_is_hardware(attributes) ? 0
		   : highest			 ? HIGHEST_PRECISION
						 : counter->precision;
	for (int precision = most; precision >= (highest ? 0 : most); precision--) {
		attributes->precise_ip = precision;
		attributes->sample_type = precision ? PERF_SAMPLE_IP : 0;
		/* Otherwise Intel's processors gather precise samples, and signal only many at
		 * once. */
		attributes->wakeup_events = precision > 0;
		if (!(failure = try_open(*attributes)))
			return 0;
	}
	if (counter->period || counter->frequency_hz || !highest)
		return failure;
	*attributes = plain;
	return probe_counting(counter, attributes);
}

static struct error *check_request(const struct counter *counter,
				   const struct perf_event_attr *attributes, uint32_t rate_hz)
{
	if (happens_in_kernel(attributes) && counter->in_user && !counter->in_kernel)
		return error_new("it happens only in the kernel, which :u leaves out");
	if (!rate_hz)
		return NULL;
	if (counter->period && counter->period < LEAST_HARDWARE_PERIOD &&
	    term_is_hardware(attributes))
		return error_new("its period must be %d or more", LEAST_HARDWARE_PERIOD);

	scoped(free_pointer) char *limit =
		system_file_line("/proc/sys/kernel/perf_event_max_sample_rate");
	if (*limit && counter->frequency_hz > strtoull(limit, NULL, 10))
		return error_new("kernel.perf_event_max_sample_rate allows only %s Hz", limit);
	return NULL;
}

static struct error *probe_term(const struct counter *counter, struct perf_event_attr *attributes,
				uint32_t rate_hz)
{
	attributes->size = sizeof *attributes;
	attributes->read_format = COUNTER_READ_FORMAT;
	TRY(check_request(counter, attributes, rate_hz));

	int failure = rate_hz ? probe_sampling(counter, attributes, rate_hz)
			      : probe_counting(counter, attributes);
	scoped(free_pointer) char *cause = failure ? probe_explain(attributes, failure) : NULL;
	return cause ? error_new("%s", cause) : NULL;
}

void counter_probe(struct counter *counter, uint32_t rate_hz)
{
	vector_each(term, &counter->terms) {
		struct error *err =
			counter->refusal ? NULL : probe_term(counter, &term->attributes, rate_hz);
		if (err)
			counter->refusal = error_wrap(err, "cannot count %s", counter->name);
	}
}

struct trial {
	VECTOR(int) events;
	int leader; /* of the hardware events, or -1 */
};

static void trial_release(struct trial *trial)
{
	vector_each(event, &trial->events)
		close(*event);
	vector_release(&trial->events);
}

/* The kernel accepts a group that would fit, were no counter taken by a watchdog. */
static bool group_runs(int leader)
{
	struct counter_reading before = { 0 }, after = { 0 };

	return read(leader, &before, sizeof before) > 0 &&
	       ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0 &&
	       ioctl(leader, PERF_EVENT_IOC_DISABLE, 0) == 0 &&
	       read(leader, &after, sizeof after) > 0 && after.running_ns > before.running_ns;
}

static bool trial_add(struct trial *trial, const struct counter_term *term, bool multiplexed)
{
	struct perf_event_attr attributes = term->attributes;
	bool grouped = !multiplexed && term_is_hardware(&attributes);

	if (term->joins || (!grouped && attributes.type != PERF_TYPE_BREAKPOINT))
		return true;
	attributes.disabled = !grouped || trial->leader < 0;
	attributes.sample_period = attributes.freq = attributes.precise_ip = 0;
	int event = perf_open_in_group(&attributes, 0, grouped ? trial->leader : -1);
	if (event < 0)
		return false;
	vector_push(&trial->events, event);
	if (grouped && trial->leader < 0)
		trial->leader = event;
	/* With several types of core, this thread may be on another than the group is for. */
	return !grouped || attributes.config >> 32 || group_runs(trial->leader);
}

size_t probe_group_size(const counter_list *counters, size_t first, bool multiplexed)
{
	scoped(trial_release) struct trial trial = { .leader = -1 };

	for (size_t i = first; i < counters->count; i++)
		vector_each(term, &counters->items[i].terms)
			if (!trial_add(&trial, term, multiplexed))
				return MAX(i - first, 1);
	return counters->count - first;
}
