#include "runtime/gpu/opencl/commands.h"

#include <stdlib.h>

#include "runtime/signal/memory.h"

/* A driver may tell of the last command only after the program has seen it end. */
enum {
	LAST_CALLBACK_PATIENCE_MS = 50
};

struct command {
	struct work work;
	struct cl_device *device;
	char name[];
};

static struct device_log journal = { CLOCK_MONOTONIC_RAW };
static _Atomic uint64_t unfinished;

static void await_last_callbacks(void)
{
	if (journal.owner != process.pid)
		return;
	for (int ms = 0; unfinished && ms < LAST_CALLBACK_PATIENCE_MS; ms++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000000 }, NULL);
	if (unfinished)
		record(current_thread, RECORD_DEVICE_LOSS, FIELDS(0, unfinished));
}

uint64_t command_prepare(void)
{
	if (unlikely(journal.owner != process.pid))
		process.before_end[MODEL_OPENCL] = await_last_callbacks;
	return device_log_open(&journal) ? clock_ns(journal.clock) : 0;
}

/*
 * A command was queued after it was asked for, and has ended by now. That bounds the offset of the
 * device's clock, which is moved no further than it must be, and so follows any drift.
 */
static void place_in_time(struct command *command, uint64_t queued, uint64_t start, uint64_t end)
{
	int64_t least = (int64_t)(command->work.start_ns - MIN(queued ?: start, start));
	int64_t most = (int64_t)(journal.latest.ns - end), offset = command->device->clock_offset;

	offset = MIN(offset ? MAX(offset, least) : least, most);
	command->device->clock_offset = offset;
	command->work.start_ns = start + offset;
	command->work.end_ns = end + offset;
}

/* On any thread, the driver's own included. A command that failed did no work. */
static void on_completion(cl_word event, int status, struct command *command)
{
	KEEP_ERRNO;
	uint64_t queued = event_time(event, CL_PROFILING_COMMAND_QUEUED);
	uint64_t start = event_time(event, CL_PROFILING_COMMAND_START);
	uint64_t end = event_time(event, CL_PROFILING_COMMAND_END);
	struct thread *thread = current_thread ? thread_claim_anywhere() : NULL;

	device_log_lock(&journal);
	if (status == CL_COMPLETE && end && end >= start) {
		place_in_time(command, queued, start, end);
		device_log_write(&journal, &command->work);
	} else {
		device_log_losses(&journal, 0, status == CL_COMPLETE);
	}
	device_log_unlock(&journal);
	if (thread)
		thread_release(thread);
	free(command);
	unfinished--;
}

void command_follow(cl_word event, struct cl_device *device, struct work work, cl_word kernel)
{
	size_t size = 0;

	if (kernel)
		CL_CALL(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME, 0, 0, (cl_word)&size);

	struct command *command = calloc(1, sizeof *command + size + 1);
	unfinished++;
	if (!command)
		return;
	*command = (struct command){ work, device };
	if (work.role == PATH_KERNEL)
		command->work.name = command->name;
	if (size)
		CL_CALL(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME, size,
			(cl_word)command->name);
	if (CL_CALL(clSetEventCallback, event, CL_COMPLETE, (cl_word)on_completion,
		    (cl_word)command))
		free(command);
}
