#include "runtime/gpu/cuda/activities.h"

#include <stdlib.h>

#include "runtime/gpu/cuda/tickets.h"
#include "runtime/gpu/device_log.h"

/* Small, because CUPTI keeps a buffer back until all the work in it has finished. */
enum {
	BUFFER_SIZE = 256 << 10
};

static const CUpti_ActivityKind activity_kinds[] = {
	CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
	CUPTI_ACTIVITY_KIND_MEMCPY,
	CUPTI_ACTIVITY_KIND_MEMCPY2,
	CUPTI_ACTIVITY_KIND_MEMSET,
};

static struct device_log journal = { CLOCK_MONOTONIC_RAW };

static uint64_t read_cupti_clock(void)
{
	return clock_ns(journal.clock);
}

#define WORK_OF(activity, ...)                                                                \
	((struct work){ (activity)->start, (activity)->end,                                   \
			device_queue(MODEL_CUDA, (activity)->deviceId, (activity)->streamId), \
			ticket_of((activity)->correlationId), __VA_ARGS__ })

static struct work as_copy(struct work work, CUpti_ActivityMemcpyKind kind)
{
	if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD || kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA)
		work.role = PATH_COPY_TO_DEVICE;
	else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH || kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH)
		work.role = PATH_COPY_FROM_DEVICE;
	else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH)
		work.name = "<copy within host>";
	else if (kind == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
		work.name = COPY_BETWEEN_DEVICES;
	return work;
}

/* Later versions of these records only add fields at the end. Any other gives no role. */
static struct work describe_work(const CUpti_Activity *activity)
{
	const CUpti_ActivityKernel4 *kernel = (const void *)activity;
	const CUpti_ActivityMemcpy *copy = (const void *)activity;
	const CUpti_ActivityMemcpyPtoP *peer = (const void *)activity;
	const CUpti_ActivityMemset *fill = (const void *)activity;

	switch (activity->kind) {
	case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
		return WORK_OF(kernel, PATH_KERNEL, kernel->name ?: "");
	case CUPTI_ACTIVITY_KIND_MEMCPY:
		return as_copy(WORK_OF(copy, PATH_COPY_OTHER, NULL, copy->bytes), copy->copyKind);
	case CUPTI_ACTIVITY_KIND_MEMCPY2:
		return as_copy(WORK_OF(peer, PATH_COPY_OTHER, NULL, peer->bytes), peer->copyKind);
	case CUPTI_ACTIVITY_KIND_MEMSET:
		return WORK_OF(fill, PATH_FILL, NULL, fill->bytes);
	default:
		return (struct work){ 0 };
	}
}

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *record_limit)
{
	*buffer = malloc(BUFFER_SIZE);
	*size = *buffer ? BUFFER_SIZE : 0;
	*record_limit = 0;
}

static void take_buffer(CUcontext context, uint32_t stream_id, uint8_t *buffer, size_t size UNUSED,
			size_t used)
{
	CUpti_Activity *activity = NULL;
	CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
	size_t dropped = 0, unfinished = 0;

	cupti.cuptiActivityGetNumDroppedRecords(context, stream_id, &dropped);
	device_log_lock(&journal);
	while (used && !(result = cupti.cuptiActivityGetNextRecord(buffer, used, &activity))) {
		struct work work = describe_work(activity);
		if (work.start_ns && work.end_ns >= work.start_ns)
			device_log_write(&journal, &work);
		else if (work.role)
			unfinished++;
	}
	/* An incomplete record ends the walk, and hides how many follow it. */
	unfinished += result != CUPTI_ERROR_MAX_LIMIT_REACHED;
	device_log_losses(&journal, dropped, unfinished);
	device_log_unlock(&journal);
	free(buffer);
}

CUptiResult activities_start(void)
{
	if (cupti.cuptiActivityRegisterTimestampCallback(read_cupti_clock) != CUPTI_SUCCESS)
		journal.clock = CLOCK_REALTIME;
	if (!device_log_open(&journal))
		return CUPTI_ERROR_OUT_OF_MEMORY;

	CUptiResult result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
	for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(activity_kinds); i++)
		result = cupti.cuptiActivityEnable(activity_kinds[i]);
	return result;
}

void activities_stop(void)
{
	for (size_t i = 0; i < COUNT_OF(activity_kinds); i++)
		cupti.cuptiActivityDisable(activity_kinds[i]);
	cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	journal.clock = CLOCK_REALTIME;
}
