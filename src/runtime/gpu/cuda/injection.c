/*
 * How tarry gets into CUDA, and out of another tool's way.
 *
 * As it starts, the driver loads the library that CUDA_INJECTION64_PATH names.
 */
#include "runtime/gpu/injection.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/threads.h"
#include "runtime/gpu/cuda/activities.h"
#include "runtime/gpu/cuda/api_calls.h"
#include "runtime/gpu/cuda/courier.h"
#include "runtime/signal/memory.h"

#define NOT_MEASURED "CUDA was not measured: "

static _Atomic pid_t measuring; /* the process in which we hold CUPTI, or 0 */
static atomic_bool program_uses_cupti;

char *cuda_injection_path(char *users, const void *caller)
{
	KEEP_ERRNO;

	if (!is_driver_code(caller) || !process_start())
		return users;
	if (users && *users) {
		thread_note(NOT_MEASURED CUDA_INJECTION_VARIABLE " names another tool.");
		return users;
	}
	return own_library_path() ?: users;
}

static CUptiResult start_measuring(void)
{
	CUptiResult result = api_calls_start();

	if (result != CUPTI_SUCCESS)
		return result;
	result = activities_start();
	if (result == CUPTI_SUCCESS && !courier_start())
		result = CUPTI_ERROR_OUT_OF_MEMORY;
	if (result == CUPTI_SUCCESS) {
		measuring = getpid();
	} else {
		activities_stop();
		api_calls_stop();
	}
	return result;
}

static void explain_failure(CUptiResult result)
{
	const char *text = "an unknown error";

	cupti.cuptiGetResultString(result, &text);
	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
		thread_note(NOT_MEASURED "another profiler holds CUPTI.");
	else
		thread_note(NOT_MEASURED "CUPTI did not start (%s).", text);
}

/* The driver calls this. Whatever happens, it is told that all is well. */
EXPORTED int InitializeInjection(void)
{
	static atomic_flag called = ATOMIC_FLAG_INIT;
	CUptiResult result;
	KEEP_ERRNO;

	if (!process_start() || atomic_flag_test_and_set(&called))
		return 1;
	if (program_uses_cupti)
		explain_failure(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
	else if (!cupti_open())
		thread_note(NOT_MEASURED "no libcupti.so for this driver was found. Name a toolkit "
					 "in CUDA_HOME, or its directory in LD_LIBRARY_PATH.");
	else if ((result = start_measuring()) != CUPTI_SUCCESS)
		explain_failure(result);
	return 1;
}

/* CUPTI serves one client, and a program that profiles itself comes first. */
static void *give_way_to(const void *caller, const char *function)
{
	program_uses_cupti = true;
	if (atomic_exchange(&measuring, 0) == getpid()) {
		courier_stop();
		activities_stop();
		api_calls_stop();
		thread_note("CUDA was measured only until the program began to use CUPTI itself.");
	}
	return cupti_function_for(caller, function);
}

#define GIVE_WAY(function, ...)                                                           \
	__typeof__(function) *real = give_way_to(__builtin_return_address(0), #function); \
	return real ? real(__VA_ARGS__) : CUPTI_ERROR_NOT_INITIALIZED

EXPORTED CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
				    void *userdata)
{
	GIVE_WAY(cuptiSubscribe, subscriber, callback, userdata);
}

/* The program's CUPTI may be newer than our headers. */
#ifndef CUpti_SubscriberParams_STRUCT_SIZE
typedef void CUpti_SubscriberParams;
CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
			      void *userdata, CUpti_SubscriberParams *pParams);
#endif

EXPORTED CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber,
				       CUpti_CallbackFunc callback, void *userdata,
				       CUpti_SubscriberParams *pParams)
{
	GIVE_WAY(cuptiSubscribe_v2, subscriber, callback, userdata, pParams);
}

EXPORTED CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
	GIVE_WAY(cuptiActivityEnable, kind);
}

EXPORTED CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
			       CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
	GIVE_WAY(cuptiActivityRegisterCallbacks, funcBufferRequested, funcBufferCompleted);
}
