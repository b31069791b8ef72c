/* NVTX's ranges: pushed, in a domain, overlapping, ended by another thread, and a stray pop. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>

static void *end_range(void *id)
{
	nvtxRangeEnd(*(nvtxRangeId_t *)id);
	return NULL;
}

int main(void)
{
	nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
	nvtxEventAttributes_t registered = { .version = NVTX_VERSION,
					     .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					     .messageType = NVTX_MESSAGE_TYPE_REGISTERED };
	pthread_t thread;

	registered.message.registered = nvtxDomainRegisterStringA(domain, "registered");
	for (int i = 0; i < 3; i++) {
		nvtxRangePushA("outer");
		nvtxRangePushW(L"größe");
		nvtxRangePop();
		nvtxDomainRangePushEx(domain, &registered);
		nvtxDomainRangePop(domain);
		nvtxRangePop();

		nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxRangeStartA("second");
		nvtxRangeEnd(first);
		pthread_create(&thread, NULL, end_range, &second);
		pthread_join(thread, NULL);
	}
	return nvtxRangePop() >= 0;
}
