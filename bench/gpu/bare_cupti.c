/* The least that any tool must do to tie kernels to launches: one callback and the records. */
#include <cupti.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-unused-parameter*, *-parameter-name): the signatures are CUPTI's */

static void on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
		    const void *details)
{
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
	*buffer = malloc(*size = 256 << 10);
	*record_limit = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
			size_t used)
{
	free(buffer);
}

int InitializeInjection(void)
{
	CUpti_SubscriberHandle subscriber;

	if (cuptiSubscribe(&subscriber, on_call, NULL) ||
	    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
				CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) ||
	    cuptiActivityRegisterCallbacks(lend_buffer, take_buffer) ||
	    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))
		abort();
	return 1;
}

/* NOLINTEND(*-unused-parameter*, *-parameter-name) */
