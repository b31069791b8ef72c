/* Uses the simulated device from three threads, and then does what its argument names. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulator.h"

static void *work(void *stream)
{
	for (int i = 0; i < 100; i++)
		simulator_launch("_ZN7physics7advanceIdEEvl", 300, (long)stream);
	simulator_synchronise((long)stream);
	return NULL;
}

/* A wait in each of the next five is for the kernel named after it, which lasts this long. */
enum {
	KERNEL_US = 60000
};

#define PHASE static __attribute__((noinline)) void

PHASE copies(void)
{
	simulator_allocate_rows(1000, 3);
	simulator_copy(TO_DEVICE, 1000, 3, 0);
	simulator_copy(WITHIN_DEVICE, 2000, 3, 0);
	simulator_copy(BETWEEN_DEVICES, 3000, 3, 0);
	simulator_fill(4000, 3);
	simulator_launch("copies_kernel", KERNEL_US, 3);
	simulator_copy(FROM_DEVICE, 5000, 3, 1);
}

PHASE events(void)
{
	simulator_launch("events_kernel", KERNEL_US, 3);
	simulator_record_event(1, 3);
	simulator_launch("after_the_event", 10, 3);
	simulator_await_event(1);
}

PHASE joins(void)
{
	simulator_launch("joins_kernel", KERNEL_US, 3);
	simulator_record_event(1, 3);
	simulator_follow_event(6, 1);
	simulator_synchronise(6);
}

PHASE graphs(void)
{
	simulator_launch_graph(KERNEL_US, 7);
	simulator_record_event(2, 7);
	simulator_await_event(2);
}

PHASE devices(void)
{
	simulator_launch("devices_kernel", KERNEL_US / 2, SECOND_DEVICES_STREAM);
	simulator_synchronise(SECOND_DEVICES_STREAM);
	simulator_launch("devices_kernel", KERNEL_US / 2, SECOND_DEVICES_STREAM);
	simulator_await_second_device();
}

static void finish(const char *how)
{
	static void (*const phases[])(void) = { copies, events, joins, graphs, devices };

	for (size_t i = 0; strcmp(how, "vary") == 0 && i < sizeof phases / sizeof *phases; i++)
		phases[i]();
	if (strcmp(how, "reset") == 0)
		simulator_reset();
	if (strcmp(how, "garble") == 0)
		simulator_leave_incomplete();
	if (strcmp(how, "_exit") == 0)
		_exit(0);
	if (strcmp(how, "exec") == 0)
		execlp("true", "true", NULL);
	if (strcmp(how, "kill") == 0) {
		sleep(2);
		raise(SIGKILL);
	}
	if (strcmp(how, "fork") == 0 && fork())
		wait(NULL);
	if (strcmp(how, "profile") == 0)
		printf("%d\n", simulator_profile());
	if (strcmp(how, "lose") == 0) {
		simulator_drop(7);
		simulator_launch("endless", 100000000, 3);
	}
	/* The pauses let the collector notice that the budget is spent. */
	for (int i = 0; strcmp(how, "flood") == 0 && i < 400000; i++) {
		simulator_launch("tiny", 1, 3);
		if (i % 100000 == 0)
			usleep(300000);
		if (i % 1000 == 999)
			simulator_synchronise(3);
	}
}

int main(int argc, char **argv)
{
	const char *injection = getenv("CUDA_INJECTION64_PATH");
	pthread_t workers[2];

	printf("%d %s\n", simulator_start(), injection ? injection : "unset");
	fflush(stdout);
	simulator_allocate(4096);
	for (long i = 0; i < 2; i++)
		pthread_create(&workers[i], NULL, work, (void *)(i + 4));
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i], NULL);
	finish(argc > 1 ? argv[1] : "");
	return 0;
}
