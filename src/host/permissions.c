#include "host/permissions.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system_file.h"
#include "format/perf_clock.h"
#include "host/kernel_events.h"
#include "host/probe.h"

enum {
	CAP_SYS_PTRACE_BIT = 19
};

/* Each of these returns what stands in the way, for the caller to free, or NULL. */

static char *try_event(bool in_kernel)
{
	struct perf_event_attr attributes = perf_clock_attributes(1);

	attributes.exclude_kernel = !in_kernel;
	attributes.disabled = true;
	scoped(descriptor_release) int event = perf_open(&attributes, 0);
	return event < 0 ? probe_explain(&attributes, errno) : NULL;
}

static char *in_user_code(void)
{
	return try_event(false);
}

static char *in_kernel(void)
{
	return try_event(true);
}

static char *kernel_names(void)
{
	scoped(descriptor_release) int file = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	char start[BUFSIZ] = "";

	const char *second =
		file >= 0 && read(file, start, sizeof start - 1) > 0 ? strchr(start, '\n') : NULL;
	for (; second; second = strchr(second + 1, '\n'))
		if (strtoull(second + 1, NULL, 16))
			return NULL;
	return text_copy(
		"their addresses are hidden; show them with 'sysctl kernel.kptr_restrict=0 "
		"kernel.perf_event_paranoid=1'");
}

static char *tracepoints(void)
{
	return kernel_lists_tracepoints() ? NULL
					  : text_copy("'mount -t tracefs none /sys/kernel/tracing' "
						      "and make it readable");
}

static char *attaching(void)
{
	scoped(free_pointer) char *scope = system_file_line("/proc/sys/kernel/yama/ptrace_scope");
	scoped(vector_release) byte_vector status = system_file_read("/proc/self/status");
	const char *capabilities = strstr(status.items, "CapEff:");
	long level = strtol(scope, NULL, 10);

	if (level > 2)
		return text_copy("kernel.yama.ptrace_scope is 3, which only a reboot can lower");
	if (!level ||
	    (capabilities &&
	     strtoull(capabilities + strlen("CapEff:"), NULL, 16) >> CAP_SYS_PTRACE_BIT & 1))
		return NULL;
	return text_format("kernel.yama.ptrace_scope is %ld; lift that with 'sysctl "
			   "kernel.yama.ptrace_scope=0'",
			   level);
}

static char *all_counters(void)
{
	scoped(free_pointer) char *watchdog = system_file_line("/proc/sys/kernel/nmi_watchdog");

	if (!kernel_has_core_counters())
		return text_copy(
			"the kernel sees none; a virtual machine's host must pass its PMU on");
	return *watchdog == '1' ? text_copy("the watchdog takes one; free it with 'sysctl "
					    "kernel.nmi_watchdog=0'")
				: NULL;
}

static const struct {
	const char *ability;
	char *(*obstacle)(void);
} abilities[] = {
	{ "events in the program, and high sampling rates", in_user_code },
	{ "events and call paths in the kernel", in_kernel },
	{ "names of kernel functions", kernel_names },
	{ "tracepoints", tracepoints },
	{ "all hardware counters", all_counters },
	{ "attaching to any process of yours", attaching },
};

void permissions_print(FILE *stream)
{
	for (size_t i = 0; i < COUNT_OF(abilities); i++) {
		scoped(free_pointer) char *obstacle = abilities[i].obstacle();
		fprintf(stream, "  %-5s%s\n", obstacle ? "no" : "yes", abilities[i].ability);
		if (obstacle)
			fprintf(stream, "       %s\n", obstacle);
	}
}
