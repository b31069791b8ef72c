#include "runtime/gpu/work_log.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/core/threads.h"
#include "runtime/gpu/tickets.h"
#include "runtime/signal/paths.h"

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

/* One moment on CUPTI's clock and on ours. */
struct moment {
	uint64_t ns, ticks;
};

static struct {
	pthread_mutex_t lock;
	struct thread *stream; /* no thread is behind it */
	struct stepper starts, tickets;
	struct moment first, latest;
	double ticks_per_ns;
} journal = { PTHREAD_MUTEX_INITIALIZER };

static _Atomic clockid_t cupti_clock = CLOCK_MONOTONIC_RAW;

static uint64_t read_cupti_clock(void)
{
	return clock_ns(cupti_clock);
}

/* The tightest of a few, since the thread may lose its processor between two readings. */
static struct moment moment_now(void)
{
	struct moment best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 4; i++) {
		uint64_t before = ticks_now(), ns = read_cupti_clock(),
			 taken = ticks_now() - before;
		if (taken < least) {
			least = taken;
			best = (struct moment){ ns, before + taken / 2 };
		}
	}
	return best;
}

static void compare_clocks(void)
{
	journal.latest = moment_now();
	journal.ticks_per_ns = (double)(journal.latest.ticks - journal.first.ticks) /
			       (double)(journal.latest.ns - journal.first.ns);
}

static uint64_t ticks_at(uint64_t ns)
{
	int64_t age_ns = (int64_t)(journal.latest.ns - ns);
	return journal.latest.ticks - (int64_t)((double)age_ns * journal.ticks_per_ns);
}

struct work {
	uint64_t start_ns, end_ns, queue;
	uint32_t correlation_id;
	struct path_name name;
	uint64_t bytes;
};

#define WORK_OF(activity, ...)                                                    \
	((struct work){ (activity)->start, (activity)->end,                       \
			device_queue((activity)->deviceId, (activity)->streamId), \
			(activity)->correlationId, __VA_ARGS__ })

static struct path_name copy_name(CUpti_ActivityMemcpyKind kind)
{
	switch (kind) {
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
		return (struct path_name){ "<copy to device>", PATH_COPY_TO_DEVICE };
	case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
	case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
		return (struct path_name){ "<copy from device>", PATH_COPY_FROM_DEVICE };
	case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
		return (struct path_name){ "<copy within host>", PATH_COPY_OTHER };
	case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
		return (struct path_name){ "<copy between devices>", PATH_COPY_OTHER };
	default:
		return (struct path_name){ "<copy within device>", PATH_COPY_OTHER };
	}
}

/* Later versions of these records only add fields at the end. */
static struct work describe_work(const CUpti_Activity *activity)
{
	const CUpti_ActivityKernel4 *kernel = (const void *)activity;
	const CUpti_ActivityMemcpy *copy = (const void *)activity;
	const CUpti_ActivityMemcpyPtoP *peer_copy = (const void *)activity;
	const CUpti_ActivityMemset *fill = (const void *)activity;

	switch (activity->kind) {
	case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
		return WORK_OF(kernel, { kernel->name ? kernel->name : "<kernel>", PATH_KERNEL });
	case CUPTI_ACTIVITY_KIND_MEMCPY:
		return WORK_OF(copy, copy_name(copy->copyKind), copy->bytes);
	case CUPTI_ACTIVITY_KIND_MEMCPY2:
		return WORK_OF(peer_copy, copy_name(peer_copy->copyKind), peer_copy->bytes);
	case CUPTI_ACTIVITY_KIND_MEMSET:
		return WORK_OF(fill, { "<memset>", PATH_FILL }, fill->bytes);
	default:
		return (struct work){ 0 };
	}
}

static void write_work(const struct work *work)
{
	struct thread *stream = journal.stream;
	uint32_t path = path_of_name(stream, &work->name);
	uint64_t start = ticks_at(work->start_ns);

	record(stream, RECORD_DEVICE_WORK,
	       FIELDS(step_to(&journal.starts, stream, start), ticks_at(work->end_ns) - start, path,
		      step_to(&journal.tickets, stream, ticket_of(work->correlation_id)),
		      work->queue, work->bytes));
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
	size_t dropped = 0, unfinished = 0;

	cupti.cuptiActivityGetNumDroppedRecords(context, stream_id, &dropped);
	pthread_mutex_lock(&journal.lock);
	compare_clocks();
	while (used && cupti.cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS) {
		struct work work = describe_work(activity);
		if (work.start_ns && work.end_ns >= work.start_ns)
			write_work(&work);
		else if (work.name.text)
			unfinished++;
	}
	if (dropped || unfinished)
		record(journal.stream, RECORD_DEVICE_LOSS, FIELDS(dropped, unfinished));
	writer_commit(journal.stream);
	pthread_mutex_unlock(&journal.lock);
	free(buffer);
}

CUptiResult work_log_start(void)
{
	journal.stream = thread_new();
	if (!journal.stream)
		return CUPTI_ERROR_OUT_OF_MEMORY;
	if (cupti.cuptiActivityRegisterTimestampCallback(read_cupti_clock) != CUPTI_SUCCESS)
		cupti_clock = CLOCK_REALTIME;
	journal.stream->id = 0;
	journal.first = moment_now();
	journal.stream->writer.history.ticks = journal.first.ticks;
	record(journal.stream, RECORD_THREAD_BEGIN,
	       FIELDS(journal.first.ticks, 0, THREAD_DEVICE_LOG));
	writer_commit(journal.stream);

	CUptiResult result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer);
	for (size_t i = 0; result == CUPTI_SUCCESS && i < COUNT_OF(activity_kinds); i++)
		result = cupti.cuptiActivityEnable(activity_kinds[i]);
	return result;
}

void work_log_stop(void)
{
	for (size_t i = 0; i < COUNT_OF(activity_kinds); i++)
		cupti.cuptiActivityDisable(activity_kinds[i]);
	cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	cupti_clock = CLOCK_REALTIME;
}
