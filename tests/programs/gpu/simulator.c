#include "simulator.h"

#include <cupti.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

/* NOLINTBEGIN(*-unused-parameter*, *-parameter-name): the signatures are CUPTI's */

enum {
	STREAM_LIMIT = 16,
	RECORD_LIMIT = 1 << 20
};

static const char *const driver_names[] = { NULL, "cuLaunchKernel_ptsz", "cuStreamSynchronize",
					    "cuMemAlloc_v2", "cuCtxGetCurrent" };
static const char *const runtime_names[] = { NULL, "__cudaLaunchKernel_v13000",
					     "cudaStreamSynchronize_v3020", "cudaMalloc_v3020",
					     "cudaGetDevice_v3020" };

enum call {
	LAUNCH = 1,
	SYNCHRONISE,
	ALLOCATE,
	GET_DEVICE,
	CALL_COUNT
};

static CUpti_CallbackFunc on_call;
static char enabled[CUPTI_CB_DOMAIN_SIZE][CALL_COUNT];
static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc return_buffer;
static CUpti_TimestampCallbackFunc now;

static _Atomic uint32_t correlation_id;
static atomic_size_t dropped;
static int calls_counted;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t busy_until[STREAM_LIMIT];
static CUpti_ActivityKernel9 pending[RECORD_LIMIT];
static size_t pending_count;

static void tell(CUpti_CallbackDomain domain, enum call call, CUpti_CallbackData *data,
		 CUpti_ApiCallbackSite site)
{
	data->callbackSite = site;
	if (enabled[domain][call])
		on_call(NULL, domain, call, data);
}

static void make_call(enum call call, void (*perform)(const long *, uint32_t), const long *words)
{
	uint64_t outer_word, inner_word;
	int success = 0;
	CUpti_CallbackData outer = { .functionParams = words,
				     .functionReturnValue = &success,
				     .correlationData = &outer_word,
				     .correlationId = ++correlation_id };
	CUpti_CallbackData inner = outer;

	inner.correlationData = &inner_word;
	tell(CUPTI_CB_DOMAIN_RUNTIME_API, call, &outer, CUPTI_API_ENTER);
	tell(CUPTI_CB_DOMAIN_DRIVER_API, call, &inner, CUPTI_API_ENTER);
	if (perform && now)
		perform(words, inner.correlationId);
	tell(CUPTI_CB_DOMAIN_DRIVER_API, call, &inner, CUPTI_API_EXIT);
	tell(CUPTI_CB_DOMAIN_RUNTIME_API, call, &outer, CUPTI_API_EXIT);
}

static void enqueue(const long *words, uint32_t id)
{
	CUpti_ActivityKernel9 kernel = { CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = now(),
					 .streamId = words[2], .correlationId = id,
					 .name = (const char *)words[0] };

	pthread_mutex_lock(&lock);
	kernel.start = MAX(kernel.start, busy_until[kernel.streamId]);
	kernel.end = busy_until[kernel.streamId] = kernel.start + words[1] * 1000;
	pending[pending_count++] = kernel;
	pthread_mutex_unlock(&lock);
}

static void await_stream(const long *words, uint32_t id)
{
	while (now() < busy_until[words[0]])
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
}

void simulator_launch(const char *symbol, long microseconds, long stream)
{
	make_call(GET_DEVICE, NULL, NULL);
	make_call(LAUNCH, enqueue, (long[]){ (long)symbol, microseconds, stream });
}

void simulator_synchronise(long stream)
{
	make_call(SYNCHRONISE, await_stream, &stream);
}

void simulator_allocate(long bytes)
{
	make_call(ALLOCATE, NULL, (long[]){ 0, bytes });
}

void simulator_drop(long records)
{
	dropped += records;
}

static void count_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		       const void *details)
{
	calls_counted++;
}

int simulator_profile(void)
{
	CUpti_SubscriberHandle subscriber;

	if (cuptiSubscribe(&subscriber, count_call, NULL) == CUPTI_SUCCESS)
		cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, ALLOCATE);
	simulator_allocate(1);
	return calls_counted;
}

int simulator_start(void)
{
	const char *path = getenv("CUDA_INJECTION64_PATH");
	void *tool = path ? dlopen(path, RTLD_NOW) : NULL;
	int (*start)(void) = tool ? (int (*)(void))dlsym(tool, "InitializeInjection") : NULL;

	if (!start || !start())
		return 0;
	/* As after billions of calls: the ids are about to wrap around. */
	for (int i = 0; i < 4; i++) {
		correlation_id += (1 << 30) - 50;
		simulator_synchronise(0);
	}
	return 1;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
	*driverVersion = getenv("SIMULATE_OLD_DRIVER") ? 10020 : 99000;
	return CUDA_SUCCESS;
}

static void *burn_cpu_in_cupti(void *unused)
{
	struct timespec used = { 0 };

	while (used.tv_nsec < 50000000)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return NULL;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
			   void *userdata)
{
	pthread_t worker;

	if (on_call || getenv("SIMULATE_OTHER_PROFILER"))
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	on_call = callback;
	*subscriber = NULL;
	pthread_create(&worker, NULL, burn_cpu_in_cupti, NULL);
	pthread_join(worker, NULL);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
	memset(enabled, 0, sizeof enabled);
	on_call = NULL;
	return CUPTI_SUCCESS;
}

/* Hands over one buffer, the latest record first. Returns whether it was full. */
static int deliver(int forced)
{
	size_t size, limit, used = 0;
	uint64_t time = now();
	uint8_t *buffer;

	request_buffer(&buffer, &size, &limit);
	pthread_mutex_lock(&lock);
	for (size_t i = pending_count; i-- && used + sizeof *pending <= size;) {
		if (pending[i].end > time && !forced)
			continue;
		if (pending[i].end > time)
			pending[i].start = pending[i].end = 0;
		memcpy(buffer + used, &pending[i], sizeof *pending);
		used += sizeof *pending;
		pending[i] = pending[--pending_count];
	}
	pthread_mutex_unlock(&lock);
	return_buffer(NULL, 0, buffer, size, used);
	return used + sizeof *pending > size;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
	while (deliver(flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
		;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
				       CUpti_Activity **record)
{
	uint8_t *next = *record ? (uint8_t *)*record + sizeof *pending : buffer;

	*record = (CUpti_Activity *)next;
	return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
	if (cbid >= CALL_COUNT)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*name = (domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_names : runtime_names)[cbid];
	return CUPTI_SUCCESS;
}

#define SUCCEEDS(function, effect)    \
	CUptiResult function          \
	{                             \
		effect;               \
		return CUPTI_SUCCESS; \
	}

/* clang-format off */
SUCCEEDS(cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
			     CUpti_CallbackDomain domain, CUpti_CallbackId cbid),
	 enabled[domain][cbid] = enable)
SUCCEEDS(cuptiGetResultString(CUptiResult result, const char **str), *str = "simulated")
SUCCEEDS(cuptiGetDeviceId(CUcontext context, uint32_t *deviceId), *deviceId = 0)
SUCCEEDS(cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThreadStream,
			    uint32_t *streamId), *streamId = (uintptr_t)stream)
SUCCEEDS(cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
					CUpti_BuffersCallbackCompleteFunc funcBufferCompleted),
	 request_buffer = funcBufferRequested; return_buffer = funcBufferCompleted)
SUCCEEDS(cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp),
	 now = funcTimestamp)
SUCCEEDS(cuptiActivityEnable(CUpti_ActivityKind kind), )
SUCCEEDS(cuptiActivityDisable(CUpti_ActivityKind kind), )
SUCCEEDS(cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *count),
	 *count = atomic_exchange(&dropped, 0))

/* NOLINTEND(*-unused-parameter*, *-parameter-name) */
