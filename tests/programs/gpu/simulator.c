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
	EVENT_LIMIT = 4,
	FIRST_GRAPH_STREAM = 10,
	RECORD_LIMIT = 1 << 20
};

enum call {
	LAUNCH = 1,
	SYNCHRONISE,
	ALLOCATE,
	GET_DEVICE,
	ALLOCATE_ROWS,
	COPY,
	COPY_LATER,
	FILL,
	RECORD_EVENT,
	AWAIT_EVENT,
	FOLLOW_EVENT,
	LAUNCH_GRAPH,
	AWAIT_CONTEXT,
	COPY_TO_PEER,
	RESET,
	CALL_COUNT
};

/* As CUPTI names them: the runtime's call, and the driver's call that it makes. */
static const char *const names[CALL_COUNT][2] = {
	[LAUNCH] = { "__cudaLaunchKernel_v13000", "cuLaunchKernel_ptsz" },
	[SYNCHRONISE] = { "cudaStreamSynchronize_v3020", "cuStreamSynchronize" },
	[ALLOCATE] = { "cudaMalloc_v3020", "cuMemAlloc_v2" },
	[GET_DEVICE] = { "cudaGetDevice_v3020", "cuCtxGetCurrent" },
	[ALLOCATE_ROWS] = { "cudaMallocPitch_v3020", "cuMemAllocPitch_v2" },
	[COPY] = { "cudaMemcpy_v3020", "cuMemcpyDtoH_v2" },
	[COPY_LATER] = { "cudaMemcpyAsync_v3020", "cuMemcpyAsync" },
	[FILL] = { "cudaMemsetAsync_v3020", "cuMemsetD8Async" },
	[RECORD_EVENT] = { "cudaEventRecord_v3020", "cuEventRecord" },
	[AWAIT_EVENT] = { "cudaEventSynchronize_v3020", "cuEventSynchronize" },
	[FOLLOW_EVENT] = { "cudaStreamWaitEvent_v3020", "cuStreamWaitEvent" },
	[LAUNCH_GRAPH] = { "cudaGraphLaunch_v10000", "cuGraphLaunch" },
	[AWAIT_CONTEXT] = { "cudaDeviceSynchronize_v3020", "cuCtxSynchronize_v2" },
	[COPY_TO_PEER] = { "cudaMemcpyPeer_v4000", "cuMemcpyPeer" },
	[RESET] = { "cudaDeviceReset_v3020", "cuDevicePrimaryCtxReset_v2" },
};

/* The newest layouts that CUDA 12.0 has too, which tarry reads through the oldest. */
struct activity {
	union {
		CUpti_ActivityKernel9 kernel;
		CUpti_ActivityMemcpy5 copy;
		CUpti_ActivityMemcpyPtoP4 peer_copy;
		CUpti_ActivityMemset4 fill;
	};
	size_t start_offset; /* the end follows it */
	uint64_t end;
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
static uint64_t busy_until[STREAM_LIMIT], event_times[EVENT_LIMIT];
static struct activity pending[RECORD_LIMIT];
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

static void append(struct activity *activity, long stream, long microseconds)
{
	uint64_t times[2] = { now() };

	pthread_mutex_lock(&lock);
	times[0] = MAX(times[0], busy_until[stream]);
	times[1] = activity->end = busy_until[stream] = times[0] + microseconds * 1000;
	memcpy((char *)activity + activity->start_offset, times, sizeof times);
	pending[pending_count++] = *activity;
	pthread_mutex_unlock(&lock);
}

#define ENQUEUE(member, stream, microseconds, id, ...)                                        \
	append(&(struct activity){ .member = { __VA_ARGS__,                                   \
					       .deviceId = (stream) == SECOND_DEVICES_STREAM, \
					       .streamId = (stream), .correlationId = (id) }, \
				   offsetof(struct activity, member.start) },                 \
	       stream, microseconds)

static void enqueue(const long *words, uint32_t id)
{
	ENQUEUE(kernel, words[2], words[1], id, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
		.name = (const char *)words[0]);
}

static void await_time(uint64_t time)
{
	while (now() < time)
		nanosleep(&(struct timespec){ .tv_nsec = 100000 }, NULL);
}

static void await_stream(const long *words, uint32_t id)
{
	await_time(busy_until[words[0]]);
}

static void await_context(const long *words, uint32_t id)
{
	await_time(busy_until[SECOND_DEVICES_STREAM]);
}

/* Each kilobyte takes a microsecond. */
static void copy_later(const long *words, uint32_t id)
{
	static const uint8_t kinds[] = { CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
					 CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
					 CUPTI_ACTIVITY_MEMCPY_KIND_DTOD };

	if (words[0] == BETWEEN_DEVICES)
		ENQUEUE(peer_copy, words[2], words[1] / 1000, id, CUPTI_ACTIVITY_KIND_MEMCPY2,
			CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, .bytes = words[1]);
	else
		ENQUEUE(copy, words[2], words[1] / 1000, id, CUPTI_ACTIVITY_KIND_MEMCPY,
			kinds[words[0]], .bytes = words[1]);
}

static void copy(const long *words, uint32_t id)
{
	copy_later(words, id);
	await_stream(words + 2, id);
}

static void fill(const long *words, uint32_t id)
{
	ENQUEUE(fill, words[1], words[0] / 1000, id, CUPTI_ACTIVITY_KIND_MEMSET, .bytes = words[0]);
}

static void record_event(const long *words, uint32_t id)
{
	event_times[words[0]] = busy_until[words[1]];
}

static void await_event(const long *words, uint32_t id)
{
	await_time(event_times[words[0]]);
}

static void follow_event(const long *words, uint32_t id)
{
	busy_until[words[0]] = MAX(busy_until[words[0]], event_times[words[1]]);
}

/* Its branches run on streams of the driver's own, and all have the launch's id. */
static void run_graph(const long *words, uint32_t id)
{
	enqueue((long[]){ (long)"short_branch", words[0] / 2, FIRST_GRAPH_STREAM }, id);
	enqueue((long[]){ (long)"long_branch", words[0], FIRST_GRAPH_STREAM + 1 }, id);
	busy_until[words[1]] = busy_until[FIRST_GRAPH_STREAM + 1];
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

void simulator_allocate_rows(long width, long height)
{
	size_t pitch = roundup(width, 512);

	make_call(ALLOCATE_ROWS, NULL, (long[]){ 0, (long)&pitch, width, height });
}

void simulator_copy(enum direction direction, long bytes, long stream, int waits)
{
	enum call later = direction == BETWEEN_DEVICES ? COPY_TO_PEER : COPY_LATER;

	make_call(waits ? COPY : later, waits ? copy : copy_later,
		  (long[]){ direction, bytes, stream });
}

void simulator_fill(long bytes, long stream)
{
	make_call(FILL, fill, (long[]){ bytes, stream });
}

void simulator_record_event(long event, long stream)
{
	make_call(RECORD_EVENT, record_event, (long[]){ event, stream });
}

void simulator_await_event(long event)
{
	make_call(AWAIT_EVENT, await_event, &event);
}

void simulator_follow_event(long stream, long event)
{
	make_call(FOLLOW_EVENT, follow_event, (long[]){ stream, event });
}

void simulator_launch_graph(long microseconds, long stream)
{
	make_call(LAUNCH_GRAPH, run_graph, (long[]){ microseconds, stream });
}

void simulator_await_second_device(void)
{
	make_call(AWAIT_CONTEXT, await_context, (long[]){ 1 });
}

static void forget_work(const long *words, uint32_t id)
{
	pthread_mutex_lock(&lock);
	pending_count = 0;
	pthread_mutex_unlock(&lock);
}

void simulator_reset(void)
{
	make_call(RESET, forget_work, NULL);
}

void simulator_leave_incomplete(void)
{
	append(&(struct activity){ .start_offset = offsetof(struct activity, kernel.start) }, 0, 0);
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
	*driverVersion = getenv("SIMULATE_OLD_DRIVER") ? 10020
			 : getenv("SIMULATE_CUDA_11")  ? 11080
						       : 99000;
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
			memset((char *)&pending[i] + pending[i].start_offset, 0, 2 * sizeof time);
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
	if (next >= buffer + validBufferSizeBytes)
		return CUPTI_ERROR_MAX_LIMIT_REACHED;
	return (*record)->kind ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
	if (cbid >= CALL_COUNT)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*name = names[cbid][domain == CUPTI_CB_DOMAIN_DRIVER_API];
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
SUCCEEDS(cuptiGetDeviceId(CUcontext context, uint32_t *deviceId), *deviceId = (uintptr_t)context)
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
