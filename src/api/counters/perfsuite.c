/* PerfSuite's timers and facts about processes. */
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "api/counters/library.h"
#include "base/clock.h"
#include "base/process_status.h"
#include "base/system_file.h"

#define MIB (1024.0f * 1024)

enum {
	NOMINAL_MHZ = 1000, /* where the kernel tells no rate */
	US_PER_SECOND = 1000 * 1000
};

/* In whole MHz and asked once, since ticks must keep their length when the clock rate changes. */
static uint64_t clock_mhz(void)
{
	static _Atomic uint64_t known;

	if (!known) {
		scoped(vector_release) byte_vector facts = system_file_read("/proc/cpuinfo");
		const char *line = strstr(facts.items, "cpu MHz"),
			   *colon = line ? strchr(line, ':') : NULL;
		uint64_t mhz = colon ? strtoull(colon + 1, NULL, 10) : 0;
		atomic_compare_exchange_strong(&known, &(uint64_t){ 0 }, mhz ? mhz : NOMINAL_MHZ);
	}
	return known;
}

int ps_rtcinit(void)
{
	clock_mhz();
	return PS_SUCCESS;
}

int ps_rtc(unsigned long long *ticks)
{
	*ticks = (unsigned __int128)clock_ns(CLOCK_MONOTONIC) * clock_mhz() / 1000;
	return PS_SUCCESS;
}

int ps_cpuspeed(double *mhz)
{
	*mhz = (double)clock_mhz();
	return PS_SUCCESS;
}

int ps_procstat(pid_t pid, ps_procstat_t *status)
{
	struct process_status facts;

	pid = pid ? pid : getpid();
	if (!process_status_read(&facts, pid)) {
		library_outcome(error_new("there is no process %d", pid));
		return PS_FAILURE;
	}
	const uint64_t *field = facts.field;
	*status = (ps_procstat_t){ pid,
				   (pid_t)field[STATUS_PARENT],
				   "",
				   facts.state,
				   field[STATUS_MINOR_FAULTS],
				   field[STATUS_MINOR_FAULTS + 1],
				   field[STATUS_MAJOR_FAULTS],
				   field[STATUS_MAJOR_FAULTS + 1],
				   field[STATUS_USER_TICKS],
				   field[STATUS_SYSTEM_TICKS],
				   field[STATUS_CHILDREN_USER_TICKS],
				   field[STATUS_CHILDREN_SYSTEM_TICKS],
				   field[STATUS_VIRTUAL_BYTES],
				   (long)field[STATUS_RESIDENT_PAGES],
				   (long)field[STATUS_THREADS] };
	memcpy(status->comm, facts.name, sizeof status->comm);
	return PS_SUCCESS;
}

static ps_time_t time_of(unsigned long ticks)
{
	long per_second = sysconf(_SC_CLK_TCK);
	return (ps_time_t){ (long)ticks / per_second,
			    (long)ticks % per_second * US_PER_SECOND / per_second };
}

int ps_cpuusage(pid_t pid, ps_time_t *user, ps_time_t *system)
{
	ps_procstat_t status = { 0 };
	int code = ps_procstat(pid, &status);

	*user = time_of(status.utime);
	*system = time_of(status.stime);
	return code;
}

int ps_memusage(pid_t pid, float *virtual_mb, float *resident_mb)
{
	ps_procstat_t status = { 0 };
	int code = ps_procstat(pid, &status);

	*virtual_mb = (float)status.vsize / MIB;
	*resident_mb = (float)(status.rss * getpagesize()) / MIB;
	return code;
}

const char *ps_strerror(int code)
{
	return code == PS_SUCCESS ? "success" : tarry_counters_error();
}
