/* A program written for PerfSuite. The main thread stores 40 times while counting, another 7. */
#include <pthread.h>
#include <stdio.h>

#include <perfsuite.h>
#include <pshwpc.h>

volatile long cells[1];

static void store(int times)
{
	while (times--)
		cells[0] = times;
}

static void *work(void *unused)
{
	ps_hwpc_start();
	store(7);
	ps_hwpc_stop("counts");
	return unused;
}

int main(void)
{
	unsigned long long before, after;
	float virtual_mb, resident_mb;
	long long values[2];
	pthread_t thread;
	char **names;
	int count, code = ps_hwpc_init();

	if (code != PS_SUCCESS) {
		puts(ps_strerror(code));
		return 1;
	}
	ps_rtc(&before);
	ps_hwpc_start();
	store(30);
	ps_hwpc_suspend();
	store(1000);
	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
	ps_hwpc_start();
	store(10);
	ps_hwpc_read(values);
	ps_hwpc_numevents(&count);
	ps_hwpc_eventnames(&names);
	ps_memusage(0, &virtual_mb, &resident_mb);
	ps_rtc(&after);
	printf("%d %s %lld %d\n", count, names[1], values[0],
	       after > before && virtual_mb > resident_mb && resident_mb > 0);
	return ps_hwpc_stop("counts") || ps_hwpc_shutdown();
}
