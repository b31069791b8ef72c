/*
 * Uses an OpenCL device in the way that its argument names. Prints what it sees of its queues and
 * events, and on standard error each kernel's seconds by the device's own clock, where it has them.
 * With -DBY_HAND it opens the loader itself.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef BY_HAND
#define CL(name) ((__typeof__(&(name)))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#else
#define CL(name) name
#endif

#define PHASE static __attribute__((noinline)) void
#define CHECK(status) check(status, __LINE__)

enum {
	BYTES = 1 << 20,
	SHORT = 3000000,
	LONG = 10 * SHORT,
	NAP_MS = 60
};

static const char *source = "#define SPIN(name) kernel void name(global uint *out, uint count)"
			    "{ uint x = out[0]; while (count--) x = x * x + count; out[0] = x; }\n"
			    "SPIN(brief) SPIN(lengthy)";
static cl_device_id device;
static cl_context context;
static cl_program program;
static char host[BYTES];

static void check(cl_int status, int line)
{
	if (status) {
		printf("error %d at line %d\n", status, line);
		exit(1);
	}
}

static cl_mem new_buffer(void)
{
	return CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
}

static void spin(cl_command_queue queue, const char *name, cl_uint count, cl_event *event)
{
	cl_kernel kernel = CL(clCreateKernel)(program, name, NULL);
	cl_mem buffer = new_buffer();
	size_t one = 1;

	CHECK(CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
	CHECK(CL(clSetKernelArg)(kernel, 1, sizeof count, &count));
	CHECK(CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, &one, 0, NULL, event));
	CHECK(CL(clReleaseKernel)(kernel));
	CHECK(CL(clReleaseMemObject)(buffer));
}

static void tell_time(const char *name, cl_event event)
{
	cl_ulong start, end;

	CHECK(CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
					  NULL));
	CHECK(CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
	fprintf(stderr, "%s %.9f\n", name, (double)(end - start) / 1e9);
}

PHASE timed_kernels(cl_command_queue queue)
{
	cl_event events[2];

	spin(queue, "brief", SHORT, &events[0]);
	spin(queue, "lengthy", LONG, &events[1]);
	CHECK(CL(clFinish)(queue));
	tell_time("brief", events[0]);
	tell_time("lengthy", events[1]);
}

/* The last event in the list is not the last to end. */
PHASE out_of_order(cl_command_queue queue)
{
	cl_event events[2];

	spin(queue, "lengthy", 3 * LONG, &events[0]);
	spin(queue, "brief", 1, &events[1]);
	CHECK(CL(clWaitForEvents)(2, events));
	tell_time("unordered", events[0]);
}

PHASE transfers(cl_command_queue queue)
{
	cl_mem a = new_buffer(), b = new_buffer();
	size_t origin[3] = { 0 }, region[3] = { 16, 8, 2 };
	cl_int status;

	CHECK(CL(clEnqueueWriteBuffer)(queue, a, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
	CHECK(CL(clEnqueueFillBuffer)(queue, a, "x", 1, 0, 4096, 0, NULL, NULL));
	CHECK(CL(clEnqueueCopyBuffer)(queue, a, b, 0, 0, 8192, 0, NULL, NULL));
	spin(queue, "lengthy", LONG, NULL);
	CHECK(CL(clEnqueueReadBuffer)(queue, b, CL_TRUE, 0, 1000, host, 0, NULL, NULL));
	CHECK(CL(clEnqueueReadBufferRect)(queue, b, CL_TRUE, origin, origin, region, 0, 0, 0, 0,
					  host, 0, NULL, NULL));

	char *mapped = CL(clEnqueueMapBuffer)(queue, b, CL_TRUE, CL_MAP_READ, 0, 512, 0, NULL, NULL,
					      &status);
	CHECK(status);
	printf("read %c, mapped %c\n", host[0], mapped[0]);
	CHECK(CL(clEnqueueUnmapMemObject)(queue, b, mapped, 0, NULL, NULL));
	printf("past the end: %d\n",
	       CL(clEnqueueReadBuffer)(queue, b, CL_TRUE, BYTES, 8, host, 0, NULL, NULL));
	CHECK(CL(clFinish)(queue));
}

PHASE images(cl_command_queue queue)
{
	cl_image_format format = { CL_RGBA, CL_FLOAT };
	cl_image_desc shape = { CL_MEM_OBJECT_IMAGE2D, 32, 32 };
	cl_mem image = CL(clCreateImage)(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
	size_t origin[3] = { 0 }, region[3] = { 10, 10, 1 };

	CHECK(CL(clEnqueueWriteImage)(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL,
				      NULL));
}

PHASE through_a_marker(cl_command_queue queue, cl_command_queue other)
{
	cl_event done, marker;

	spin(other, "lengthy", LONG, &done);
	CHECK(CL(clEnqueueMarkerWithWaitList)(queue, 1, &done, &marker));
	CHECK(CL(clWaitForEvents)(1, &marker));
}

PHASE dawdle(cl_command_queue queue)
{
	usleep(NAP_MS * 1000);
	spin(queue, "brief", 1, NULL);
	CHECK(CL(clFinish)(queue));
}

/* The event is held back, so that the driver's own references to it are steady. */
static void describe(cl_command_queue queue)
{
	cl_event gate = CL(clCreateUserEvent)(context, NULL), event;
	cl_queue_properties flags, list[8];
	cl_uint references;
	cl_ulong end;
	size_t size;

	CHECK(CL(clGetCommandQueueInfo)(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
	CHECK(CL(clGetCommandQueueInfo)(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list,
					&size));
	CHECK(CL(clEnqueueFillBuffer)(queue, new_buffer(), "x", 1, 0, 8, 1, &gate, &event));
	CHECK(CL(clGetEventInfo)(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references,
				 NULL));
	CHECK(CL(clSetUserEventStatus)(gate, CL_COMPLETE));
	CHECK(CL(clWaitForEvents)(1, &event));
	printf("flags %lu, references %u, profiling %d, list", flags, references,
	       CL(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_END, sizeof end, &end,
					   NULL));
	for (size_t i = 0; i < size / sizeof *list; i++)
		printf(" %lu", list[i]);
	putchar('\n');
}

static cl_command_queue new_queue(cl_queue_properties flags)
{
	cl_queue_properties list[] = { CL_QUEUE_PROPERTIES, flags, 0 };
	return CL(clCreateCommandQueueWithProperties)(context, device, list, NULL);
}

static void start(void)
{
	cl_platform_id platform;

	CHECK(CL(clGetPlatformIDs)(1, &platform, NULL));
	CHECK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
	program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
	CHECK(CL(clBuildProgram)(program, 1, &device, "", NULL, NULL));
}

int main(int argc, char **argv)
{
	const char *ending = argc > 1 ? argv[1] : "";

	start();
	cl_command_queue plain = CL(clCreateCommandQueue)(context, device, 0, NULL);
	cl_command_queue bare = CL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);
	cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);

	timed_kernels(timed);
	out_of_order(new_queue(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
	transfers(plain);
	images(bare);
	through_a_marker(plain, bare);
	dawdle(plain);
	describe(plain);
	describe(bare);
	describe(timed);
	describe(new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
	fflush(stdout);
	if (strcmp(ending, "abandon") == 0) {
		cl_event never = CL(clCreateUserEvent)(context, NULL);
		CHECK(CL(clEnqueueFillBuffer)(plain, new_buffer(), "x", 1, 0, 8, 1, &never, NULL));
		_exit(0);
	}
	return 0;
}
