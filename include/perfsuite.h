/* PerfSuite's library of timers and process facts, as tarry provides it. Link with -lperfsuite. */
#ifndef TARRY_PERFSUITE_H
#define TARRY_PERFSUITE_H

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PS_SUCCESS 0
#define PS_FAILURE 1

typedef struct {
	long tv_sec, tv_usec;
} ps_time_t;

/* Fields of /proc/PID/stat, in its units. */
typedef struct {
	pid_t pid, ppid;
	char comm[16], state;
	unsigned long minflt, cminflt, majflt, cmajflt, utime, stime, cutime, cstime, vsize;
	long rss, num_threads;
} ps_procstat_t;

/* A wall clock that ticks at the rate of ps_cpuspeed(). */
int ps_rtcinit(void);
int ps_rtc(unsigned long long *ticks);
int ps_cpuspeed(double *mhz);

/* A pid of 0 is the calling process. */
int ps_cpuusage(pid_t pid, ps_time_t *user, ps_time_t *system);
int ps_memusage(pid_t pid, float *virtual_mb, float *resident_mb);
int ps_procstat(pid_t pid, ps_procstat_t *status);

/* For a failure, the cause of the calling thread's latest. */
const char *ps_strerror(int code);

#ifdef __cplusplus
}
#endif
#endif
