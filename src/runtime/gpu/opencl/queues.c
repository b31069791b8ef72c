#include "runtime/gpu/opencl/queues.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"

static struct cl_queue *_Atomic queues[256];

static struct cl_queue *_Atomic *list_for(cl_word handle)
{
	return &queues[hash_mix(0, handle) % COUNT_OF(queues)];
}

static struct cl_queue *known_queue(cl_word handle)
{
	struct cl_queue *queue = *list_for(handle);

	while (queue && queue->handle != handle)
		queue = queue->next;
	return queue;
}

/* Devices are numbered as they are first used. Any past the limit share the last entry. */
static struct cl_device *device_for(cl_word handle)
{
	static struct cl_device devices[DEVICE_HOST];
	uint32_t number = 0;

	while (number + 1 < COUNT_OF(devices) &&
	       !__sync_bool_compare_and_swap(&devices[number].handle, 0, handle) &&
	       devices[number].handle != handle)
		number++;
	devices[number].number = number;
	return &devices[number];
}

static struct cl_queue *enter_queue(cl_word handle, cl_word device)
{
	static _Atomic uint32_t count;
	struct cl_queue *queue = known_queue(handle);

	if (queue) {
		queue->device = device_for(device);
	} else if ((queue = malloc(sizeof *queue))) {
		*queue =
			(struct cl_queue){ *list_for(handle), handle, device_for(device), count++ };
		while (!atomic_compare_exchange_weak(list_for(handle), &queue->next, queue))
			;
	}
	return queue;
}

/* Extensions make queues too. */
struct cl_queue *queue_find(cl_word handle)
{
	struct cl_queue *queue = known_queue(handle);

	if (!handle || !process.hub)
		return NULL;

	cl_word device = queue ? 0 : CL_INFO(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE);
	return device ? enter_queue(handle, device) : queue;
}

struct cl_queue *queue_of_event(cl_word event)
{
	return queue_find(CL_INFO(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
}

uint64_t queue_id(const struct cl_queue *queue)
{
	return device_queue(MODEL_OPENCL, queue->device->number, queue->number);
}

uint64_t event_time(cl_word event, cl_word which)
{
	return CL_INFO(clGetEventProfilingInfo, event, which);
}

static cl_word note_creation(cl_word handle, cl_word device, bool hides_profiling,
			     const uint64_t *properties, size_t count)
{
	struct cl_queue *queue = handle && process.hub ? enter_queue(handle, device) : NULL;

	if (queue) {
		queue->hides_profiling = hides_profiling;
		queue->property_count = hides_profiling ? count : 0;
		for (size_t i = 0; i < queue->property_count; i++)
			queue->properties[i] = properties[i];
	}
	return handle;
}

static bool lacks_profiling(uint64_t flags)
{
	return process_start() && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

EXPORTED cl_word clCreateCommandQueue(cl_word context, cl_word device, uint64_t flags,
				      cl_word status)
{
	cl_word queue = lacks_profiling(flags)
				? CL_CREATE(clCreateCommandQueue, context, device,
					    flags | CL_QUEUE_PROFILING_ENABLE, status)
				: 0;

	return note_creation(
		queue ?: CL_CREATE(clCreateCommandQueue, context, device, flags, status), device,
		queue, NULL, 0);
}

/* Copies a list of `count` words with profiling added. Returns false if it needs none. */
static bool add_profiling(const uint64_t *theirs, size_t count, uint64_t *ours)
{
	size_t flags = 0;

	if (count + 2 > PROPERTY_LIMIT)
		return false;
	for (size_t i = 0; i < count; i++)
		ours[i] = theirs[i];
	while (ours[flags] && ours[flags] != CL_QUEUE_PROPERTIES)
		flags += 2;
	ours[flags] = CL_QUEUE_PROPERTIES;

	bool lacks = lacks_profiling(ours[flags + 1]);
	ours[flags + 1] |= CL_QUEUE_PROFILING_ENABLE;
	return lacks;
}

EXPORTED cl_word clCreateCommandQueueWithProperties(cl_word context, cl_word device,
						    const uint64_t *properties, cl_word status)
{
	uint64_t extended[PROPERTY_LIMIT] = { 0 };
	size_t count = properties ? 1 : 0;

	while (properties && properties[count - 1])
		count += 2;

	cl_word queue = add_profiling(properties, count, extended)
				? CL_CREATE(clCreateCommandQueueWithProperties, context, device,
					    (cl_word)extended, status)
				: 0;
	return note_creation(queue
				     ?: CL_CREATE(clCreateCommandQueueWithProperties, context,
						  device, (cl_word)properties, status),
			     device, queue, properties, count);
}

static bool hides_profiling(const struct cl_queue *queue)
{
	return queue && queue->hides_profiling;
}

/* A driver that does not know the question still refuses it. */
static int give_property_list(const struct cl_queue *queue, size_t room, void *value, size_t *size)
{
	size_t needed = queue->property_count * sizeof *queue->properties, unused;
	int status = CL_CALL(clGetCommandQueueInfo, queue->handle, CL_QUEUE_PROPERTIES_ARRAY, 0, 0,
			     (cl_word)&unused);

	if (status || (value && room < needed))
		return status ?: CL_INVALID_VALUE;
	if (value)
		memcpy(value, queue->properties, needed);
	if (size)
		*size = needed;
	return status;
}

EXPORTED int clGetCommandQueueInfo(cl_word handle, uint32_t property, size_t room, void *value,
				   size_t *size)
{
	const struct cl_queue *queue = known_queue(handle);

	if (hides_profiling(queue) && property == CL_QUEUE_PROPERTIES_ARRAY)
		return give_property_list(queue, room, value, size);

	int status = CL_CALL(clGetCommandQueueInfo, handle, property, room, (cl_word)value,
			     (cl_word)size);
	if (!status && value && hides_profiling(queue) && property == CL_QUEUE_PROPERTIES)
		*(uint8_t *)value &= ~CL_QUEUE_PROFILING_ENABLE;
	return status;
}

EXPORTED int clGetEventProfilingInfo(cl_word event, uint32_t which, size_t room, cl_word value,
				     cl_word size)
{
	if (hides_profiling(known_queue(CL_INFO(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))))
		return CL_PROFILING_INFO_NOT_AVAILABLE;
	return CL_CALL(clGetEventProfilingInfo, event, which, room, value, size);
}
