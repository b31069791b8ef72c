/*
 * The outermost call is the one that is entered, so that a runtime call has its own name. What it
 * launches, allocates or waits for is taken from the driver calls that it makes.
 */
#include "runtime/gpu/cuda/api_calls.h"

#include <fnmatch.h>
#include <stdio.h>

#include "runtime/gpu/cuda/tickets.h"
#include "runtime/gpu/device_calls.h"
#include "runtime/signal/memory.h"

enum effect {
	NO_EFFECT,
	RESETS,
	LAUNCHES,
	COPIES_AND_WAITS,
	ALLOCATES,	   /* (result, bytes) */
	ALLOCATES_ROWS,	   /* (result, pitch, width, height) */
	LAUNCHES_GRAPH,	   /* (graph, stream) */
	JOINS_STREAM,	   /* (stream, event) */
	WAITS_FOR_DEVICE,  /* () */
	WAITS_FOR_CONTEXT, /* (context) */
	WAITS_FOR_STREAM,  /* (stream) */
	WAITS_FOR_EVENT,   /* (event) */
	MARKS_WITH_EVENT,  /* (event, stream) */
};

/*
 * Names, not numbers, so that the functions of a CUDA newer than our headers are found too. The
 * first row that fits counts.
 */
static const struct {
	const char *pattern;
	enum effect effect;
} recorded[] = {
	{ "cuLaunchHostFunc", NO_EFFECT },
	{ "cuLaunch*", LAUNCHES },
	{ "cuGraphLaunch", LAUNCHES_GRAPH },
	{ "cuMemcpy*Async", LAUNCHES },
	{ "cuMemcpy[AD]to[AD]", LAUNCHES }, /* the host waits for no copy within devices */
	{ "cuMemcpy*Peer", LAUNCHES },
	{ "cuMemcpy*", COPIES_AND_WAITS },
	{ "cuMemsetD*", LAUNCHES },
	{ "cuMemAllocPitch", ALLOCATES_ROWS },
	{ "cuMemAlloc*", ALLOCATES },
	{ "cuMemHostAlloc", ALLOCATES },
	{ "cuMemCreate", ALLOCATES },
	{ "cuMemFreeAsync", NO_EFFECT },
	{ "cuMemFree*", WAITS_FOR_DEVICE },
	{ "cuMemRelease", NO_EFFECT },
	{ "cuCtxSynchronize", WAITS_FOR_DEVICE },
	{ "cuStreamWaitEvent", JOINS_STREAM },
	{ "cuStreamSynchronize", WAITS_FOR_STREAM },
	{ "cuEventSynchronize", WAITS_FOR_EVENT },
	{ "cuEventRecord*", MARKS_WITH_EVENT },
	{ "cudaLaunch*" },
	{ "cudaGraphLaunch" },
	{ "cudaMemcpy*" },
	{ "cudaMemset*" },
	{ "cudaMalloc*" },
	{ "cudaHostAlloc" },
	{ "cudaFree*" },
	{ "cuda*Synchronize" },
	{ "cudaEventRecord*" },
	{ "cudaStreamWaitEvent" },
	{ "cudaDeviceReset", RESETS },
};

enum {
	CALLBACK_LIMIT = 2048,
	STOP_PATIENCE_MS = 10000
};

/* The call that starts CUDA has begun before we listen, and its word may then hold anything. */
#define ENTERED UINT64_C(0x746172727920696e)

struct api_call {
	struct path_name name;
	enum effect effect;
	bool stream_per_thread; /* what stream 0 means */
};

_Atomic uint64_t recent_ticket;
static struct api_call *driver_calls[CALLBACK_LIMIT], *runtime_calls[CALLBACK_LIMIT];
static CUpti_SubscriberHandle subscriber;
static atomic_bool stopping;
static _Atomic uint32_t open_calls;

/* By stream: its end may wait for work that CUPTI shows in other streams. */
static atomic_bool joins_others[4096];

static atomic_bool *join_flag(uint64_t queue)
{
	return &joins_others[queue / DEVICE_LIMIT % COUNT_OF(joins_others)];
}

static uint64_t device_of(CUcontext context)
{
	uint32_t device = 0;

	cupti.cuptiGetDeviceId(context, &device);
	return device_queue(MODEL_CUDA, device, 0);
}

/* A stream of another context than the current one gets the wrong device, which analysis mends. */
static uint64_t queue_of(const struct api_call *call, const CUpti_CallbackData *data,
			 uintptr_t handle)
{
	CUstream stream = (CUstream)handle;
	uint32_t id = 0;

	if (cupti.cuptiGetStreamIdEx(data->context, stream, call->stream_per_thread, &id))
		cupti.cuptiGetStreamIdEx(NULL, stream, call->stream_per_thread, &id);

	uint64_t queue = device_of(data->context) + device_queue(MODEL_CUDA, 0, id);
	if (stream == CU_STREAM_LEGACY || (!stream && !call->stream_per_thread))
		*join_flag(queue) = true;
	return queue;
}

/* Every parameter that is read is one word wide. */
static void record_outcome(struct thread *thread, const struct api_call *call,
			   const CUpti_CallbackData *data)
{
	const uintptr_t *parameter = data->functionParams;
	uint64_t ticket = ticket_of(data->correlationId), queue;
	KEEP_ERRNO;

	switch (call->effect) {
	case COPIES_AND_WAITS:
		record_device_wait(thread, ticket, SCOPE_OF_LAUNCH, 0);
		break;
	case ALLOCATES:
		record_device_allocation(thread, parameter[1]);
		break;
	case ALLOCATES_ROWS:
		record_device_allocation(thread, *(const size_t *)parameter[1] * parameter[3]);
		break;
	case LAUNCHES_GRAPH:
	case JOINS_STREAM:
		*join_flag(queue_of(call, data, parameter[call->effect == LAUNCHES_GRAPH])) = true;
		break;
	case WAITS_FOR_DEVICE:
		record_device_wait(thread, ticket, SCOPE_OF_DEVICE, device_of(data->context));
		break;
	case WAITS_FOR_CONTEXT:
		record_device_wait(thread, ticket, SCOPE_OF_DEVICE,
				   device_of((CUcontext)parameter[0] ?: data->context));
		break;
	case WAITS_FOR_STREAM:
		queue = queue_of(call, data, parameter[0]);
		record_device_wait(thread, ticket,
				   *join_flag(queue) ? SCOPE_OF_DEVICE : SCOPE_OF_QUEUE, queue);
		break;
	case WAITS_FOR_EVENT:
		record_device_wait(thread, ticket, SCOPE_OF_MARK, parameter[0]);
		break;
	case MARKS_WITH_EVENT:
		queue = queue_of(call, data, parameter[1]);
		record(thread, RECORD_DEVICE_MARK,
		       FIELDS(ticket, parameter[0], queue, *join_flag(queue)));
		break;
	default:
		break;
	}
}

/* The launch is written first, so that it is there even if the call never returns. */
static ALWAYS_INLINE void begin_call(struct thread *thread, const struct api_call *call,
				     const CUpti_CallbackData *data)
{
	if (!stopping &&
	    device_call_enter(thread, &call->name, (uintptr_t)__builtin_return_address(0))) {
		open_calls++;
		*data->correlationData = ENTERED;
	}
	if (call->effect == LAUNCHES || call->effect == COPIES_AND_WAITS ||
	    call->effect == LAUNCHES_GRAPH)
		record_launch(thread, ticket_of(data->correlationId));
	/* CUPTI keeps times in the device's memory, which a reset frees. */
	if (call->effect == RESETS) {
		KEEP_ERRNO;
		cupti.cuptiActivityFlushAll(0);
	}
}

static ALWAYS_INLINE void end_call(struct thread *thread, const struct api_call *call,
				   const CUpti_CallbackData *data)
{
	if (call->effect > LAUNCHES && *(const CUresult *)data->functionReturnValue == CUDA_SUCCESS)
		record_outcome(thread, call, data);
	if (*data->correlationData == ENTERED && thread->call_path) {
		call_leave(thread, ticks_now());
		open_calls--;
	}
}

static void on_call(void *unused UNUSED, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		    const void *details)
{
	const CUpti_CallbackData *data = details;
	const struct api_call *call =
		(domain == CUPTI_CB_DOMAIN_DRIVER_API ? driver_calls : runtime_calls)[id];
	struct thread *thread = thread_claim_anywhere();

	if (data->callbackSite == CUPTI_API_ENTER)
		*data->correlationData = 0;
	if (!thread)
		return;
	if (data->callbackSite == CUPTI_API_ENTER)
		begin_call(thread, call, data);
	else
		end_call(thread, call, data);
	thread_release(thread);
}

/* NULL if it is not recorded. __cudaLaunchKernel_ptsz_v13000 is called cudaLaunchKernel. */
static struct api_call *describe_call(const char *symbol)
{
	char name[128];

	symbol += strspn(symbol, "_");
	snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol, "_"), symbol);
	for (size_t i = 0; i < COUNT_OF(recorded); i++) {
		if (fnmatch(recorded[i].pattern, name, 0))
			continue;
		struct api_call *call = malloc(sizeof *call + strlen(name) + 1);
		/* The only function whose second version has other parameters. */
		bool names_context = strcmp(symbol, "cuCtxSynchronize_v2") == 0;
		if (call)
			*call = (struct api_call){
				{ memcpy(call + 1, name, strlen(name) + 1), PATH_CUDA_CALL },
				names_context ? WAITS_FOR_CONTEXT : recorded[i].effect,
				strstr(symbol, "_ptsz")
			};
		return call;
	}
	return NULL;
}

static void enable_calls(CUpti_CallbackDomain domain, struct api_call **calls)
{
	const char *symbol;

	for (CUpti_CallbackId id = 1; id < CALLBACK_LIMIT; id++)
		if (cupti.cuptiGetCallbackName(domain, id, &symbol) == CUPTI_SUCCESS && symbol &&
		    (calls[id] = describe_call(symbol)))
			cupti.cuptiEnableCallback(true, subscriber, domain, id);
}

CUptiResult api_calls_start(void)
{
	CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_call, NULL);

	if (result == CUPTI_SUCCESS) {
		enable_calls(CUPTI_CB_DOMAIN_DRIVER_API, driver_calls);
		enable_calls(CUPTI_CB_DOMAIN_RUNTIME_API, runtime_calls);
	}
	return result;
}

/* A call that another thread is in would never be left. */
void api_calls_stop(void)
{
	stopping = true;
	for (int ms = 0; open_calls && ms < STOP_PATIENCE_MS; ms++)
		usleep(1000);
	cupti.cuptiUnsubscribe(subscriber);
}
