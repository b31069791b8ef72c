/* Reports as an OpenACC runtime does that drives a device of its own, with GCC's header. */
#include <acc_prof.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static acc_prof_callback listeners[acc_ev_last];

static void listen(acc_event_t event, acc_prof_callback callback, acc_register_t how)
{
	listeners[event] = how == acc_reg ? callback : NULL;
}

static void tell(acc_event_t event, long async, acc_event_info details)
{
	acc_prof_info info = { event, .device_type = acc_device_radeon, .device_number = 1,
			       .async = async };

	listeners[event](&info, &details, &(acc_api_info){ 0 });
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The device is waited for only after the launch has been reported. */
static __attribute__((noinline)) double compute(const char *kernel, long async)
{
	acc_event_info construct = { .other_event.parent_construct = acc_construct_kernels };
	acc_event_info data = { .data_event.bytes = 4096 },
		       launch = { .launch_event.kernel_name = kernel };

	tell(acc_ev_compute_construct_start, async, construct);
	tell(acc_ev_alloc, async, data);
	tell(acc_ev_enqueue_upload_start, async, data);
	tell(acc_ev_enqueue_upload_end, async, data);

	double start = now();
	tell(acc_ev_enqueue_launch_start, async, launch);
	tell(acc_ev_enqueue_launch_end, async, launch);
	usleep(async == acc_async_sync ? 50000 : 0);
	tell(acc_ev_enqueue_download_start, async, data);
	double taken = now() - start;

	tell(acc_ev_enqueue_download_end, async, data);
	tell(acc_ev_compute_construct_end, async, construct);
	return taken;
}

int main(void)
{
	__typeof__(acc_register_library) *start_tool = dlsym(RTLD_DEFAULT, "acc_register_library");

	start_tool(listen, NULL, NULL);
	printf("%.6f\n", compute("awaited", acc_async_sync));
	compute("queued", 1);
	return 0;
}
