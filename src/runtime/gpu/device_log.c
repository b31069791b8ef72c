#include "runtime/gpu/device_log.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/core/threads.h"

/* About a third of a microsecond. */
enum {
	TIGHT_TICKS = 50
};

/* A path's name must last, and a kernel's goes with the module that is unloaded. */
struct work_name {
	struct work_name *next;
	uint32_t path;
	char text[];
};

/* The tightest of a few, since the thread may lose its processor between two readings. */
static struct moment moment_now(const struct device_log *log)
{
	struct moment best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 4 && least > TIGHT_TICKS; i++) {
		uint64_t before = ticks_now(), ns = clock_ns(log->clock),
			 taken = ticks_now() - before;
		if (taken < least) {
			least = taken;
			best = (struct moment){ ns, before + taken / 2 };
		}
	}
	return best;
}

static void begin_stream(struct device_log *log)
{
	*log = (struct device_log){ log->clock, .lock = PTHREAD_MUTEX_INITIALIZER, thread_new() };
	if (!log->stream)
		return;
	log->stream->id = 0;
	log->first = moment_now(log);
	log->stream->writer.history.ticks = log->first.ticks;
	record(log->stream, RECORD_THREAD_BEGIN, FIELDS(log->first.ticks, 0, THREAD_DEVICE_LOG));
	writer_commit(log->stream);
}

bool device_log_open(struct device_log *log)
{
	static _Atomic pid_t opening; /* a lock that a forked child does not inherit */

	if (unlikely(log->owner != process.pid)) {
		while (atomic_exchange(&opening, process.pid) == process.pid)
			sched_yield();
		if (log->owner != process.pid)
			begin_stream(log);
		log->owner = process.pid;
		opening = 0;
	}
	return log->stream;
}

void device_log_lock(struct device_log *log)
{
	pthread_mutex_lock(&log->lock);
	log->latest = moment_now(log);
	log->ticks_per_ns = (double)(log->latest.ticks - log->first.ticks) /
			    (double)MAX(log->latest.ns - log->first.ns, 1);
}

void device_log_unlock(struct device_log *log)
{
	writer_commit(log->stream);
	pthread_mutex_unlock(&log->lock);
}

static uint64_t ticks_at(const struct device_log *log, uint64_t ns)
{
	int64_t age_ns = (int64_t)(log->latest.ns - ns);
	return log->latest.ticks - (int64_t)((double)age_ns * log->ticks_per_ns);
}

static uint32_t path_of_kernel(struct device_log *log, const char *symbol)
{
	size_t size = strlen(symbol) + 1;
	struct work_name **first = &log->names[hash_bytes(0, symbol, size) % COUNT_OF(log->names)];
	struct work_name *name = *first;

	while (name && strcmp(name->text, symbol) != 0)
		name = name->next;
	if (!name && (name = malloc(sizeof *name + size))) {
		memcpy(name->text, symbol, size);
		name->path =
			path_of_name(log->stream, &(struct path_name){ name->text, PATH_KERNEL });
		name->next = *first;
		*first = name;
	}
	return name ? name->path : 0;
}

static uint32_t path_of_work(struct device_log *log, const struct work *work)
{
	static const char *const names[] = {
		[PATH_COPY_TO_DEVICE] = "<copy to device>",
		[PATH_COPY_FROM_DEVICE] = "<copy from device>",
		[PATH_COPY_OTHER] = "<copy within device>",
		[PATH_FILL] = "<memset>",
	};

	if (work->role == PATH_KERNEL)
		return path_of_kernel(log, work->name);
	return path_of_name(log->stream,
			    &(struct path_name){ work->name ?: names[work->role], work->role });
}

void device_log_write(struct device_log *log, const struct work *work)
{
	struct thread *stream = log->stream;
	uint32_t path = path_of_work(log, work);
	uint64_t start = ticks_at(log, work->start_ns);
	uint64_t start_step = step_to(&log->starts, stream, start);

	record(stream, RECORD_DEVICE_WORK,
	       FIELDS(start_step, ticks_at(log, work->end_ns) - start, path,
		      step_to(&log->tickets, stream, work->ticket), work->queue, work->bytes));
}

void device_log_losses(struct device_log *log, uint64_t dropped, uint64_t unfinished)
{
	if (dropped || unfinished)
		record(log->stream, RECORD_DEVICE_LOSS, FIELDS(dropped, unfinished));
}
