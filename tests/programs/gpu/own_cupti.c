/* A program that is a client of CUPTI itself, before or after it starts CUDA. */
#include <cuda.h>
#include <cupti.h>
#include <stdio.h>

/* NOLINTBEGIN(*-unused-parameter*, *-parameter-name): the signatures are CUPTI's */

static int calls_seen;

static void count_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		       const void *details)
{
	calls_seen++;
}

int main(int argc, char **argv)
{
	CUpti_SubscriberHandle subscriber;
	CUcontext context;

	if (argc > 1 && strcmp(argv[1], "after") == 0 && cuInit(0))
		return 1;
	if (cuptiSubscribe(&subscriber, count_call, NULL) ||
	    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
				CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain))
		return 2;
	if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0))
		return 3;
	printf("%d\n", calls_seen);
	return 0;
}

/* NOLINTEND(*-unused-parameter*, *-parameter-name) */
