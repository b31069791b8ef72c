/* Launches empty kernels. With an argument, it fetches each one's times as a profiler must. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "base/clock.h"

enum {
	BATCHES = 40,
	BATCH_SIZE = 500
};

static void read_times(cl_event event, cl_int status UNUSED, void *data UNUSED)
{
	cl_ulong time;

	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time, &time, NULL);
	clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
}

static cl_int launch_batch(cl_command_queue queue, cl_kernel kernel, bool profiles)
{
	for (int i = 0; i < BATCH_SIZE; i++) {
		cl_event event;
		if (clEnqueueTask(queue, kernel, 0, NULL, profiles ? &event : NULL))
			return CL_INVALID_OPERATION;
		if (profiles) {
			clSetEventCallback(event, CL_COMPLETE, read_times, NULL);
			clReleaseEvent(event);
		}
	}
	return clFinish(queue);
}

int main(int argc, char **argv UNUSED)
{
	const char *source = "kernel void nothing(void) {}";
	bool profiles = argc > 1;
	cl_platform_id platform;
	cl_device_id device;

	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		return 1;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	cl_command_queue queue = clCreateCommandQueue(
		context, device, profiles ? CL_QUEUE_PROFILING_ENABLE : 0, NULL);
	cl_int status = clBuildProgram(program, 1, &device, "", NULL, NULL);
	cl_kernel kernel = clCreateKernel(program, "nothing", NULL);

	status |= launch_batch(queue, kernel, profiles);
	uint64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (int i = 0; i < BATCHES; i++)
		status |= launch_batch(queue, kernel, profiles);
	printf("launch_ns %.0f\n",
	       (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / (BATCHES * BATCH_SIZE));
	return status != CL_SUCCESS;
}
