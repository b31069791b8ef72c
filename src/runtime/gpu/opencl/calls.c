/* The exported functions, made from functions.def. */
#include "runtime/core/arguments.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/gpu/opencl/commands.h"
#include "runtime/signal/memory.h"

enum effect {
	ENQUEUES,
	MARKS,
	WAITS_FOR_QUEUE,
	WAITS_FOR_EVENTS,
	ALLOCATES
};

#define NO_WORK   \
	{         \
		0 \
	}
#define KERNEL                      \
	{                           \
		.role = PATH_KERNEL \
	}
#define READ                                  \
	{                                     \
		.role = PATH_COPY_FROM_DEVICE \
	}
#define WRITE                               \
	{                                   \
		.role = PATH_COPY_TO_DEVICE \
	}
#define COPY                            \
	{                               \
		.role = PATH_COPY_OTHER \
	}
#define FILL                      \
	{                         \
		.role = PATH_FILL \
	}
#define MAP                                      \
	{                                        \
		.role = PATH_COPY_OTHER, "<map>" \
	}
#define UNMAP                                      \
	{                                          \
		.role = PATH_COPY_OTHER, "<unmap>" \
	}
#define MIGRATE                                      \
	{                                            \
		.role = PATH_COPY_OTHER, "<migrate>" \
	}
#define SHARED_COPY                                                \
	{                                                          \
		.role = PATH_COPY_OTHER, "<copy of shared memory>" \
	}

/* Which argument each is, from 1; 0 if the function has none such. */
struct places {
	uint8_t _, queue, event, blocks, kernel, size, region, image, count, events;
};

struct function {
	struct path_name name;
	struct cl_function real;
	bool returns_status;
	enum effect effect;
	struct work work;
	struct places place;
};

struct call {
	struct function *function;
	cl_word argument[1 + CL_ARGUMENT_LIMIT];
	struct cl_queue *queue;
	uint64_t ticket;
	cl_word awaited_event;
};

#define ARGUMENT(call, name) ((call)->argument[(call)->function->place.name])

static cl_word call_real(struct call *call)
{
	return cl_call(&call->function->real, call->argument + 1,
		       call->function->returns_status ? CL_INVALID_OPERATION : 0);
}

static uint64_t bytes_of(const struct call *call)
{
	const size_t *region = (const size_t *)ARGUMENT(call, region);
	cl_word image = ARGUMENT(call, image);

	if (!region)
		return ARGUMENT(call, size);
	return region[0] * region[1] * region[2] *
	       (image ? CL_INFO(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE) : 1);
}

/* Only an event has times, so the command gets one also if the program wants none. */
static cl_word enqueue(struct call *call)
{
	cl_word *programs = (cl_word *)ARGUMENT(call, event), event = 0;
	struct work work = call->function->work;

	work.start_ns = command_prepare();
	if (!work.start_ns)
		return call_real(call);
	ARGUMENT(call, event) = (cl_word)&event;
	cl_word result = call_real(call);
	ARGUMENT(call, event) = (cl_word)programs;
	if (!event)
		return result;

	KEEP_ERRNO;
	work.queue = queue_id(call->queue);
	work.ticket = call->ticket;
	work.bytes = bytes_of(call);
	command_follow(event, call->queue->device, work, ARGUMENT(call, kernel));
	if (programs)
		*programs = event;
	else
		CL_CALL(clReleaseEvent, event);
	return result;
}

/* A wait is for the last of its events. Markers may have no times, and then count as earliest. */
static cl_word last_to_end(const cl_word *events, uint32_t count)
{
	cl_word last = events[0];
	uint64_t latest = 0;

	for (uint32_t i = 0; count > 1 && i < count; i++) {
		const struct cl_queue *queue = queue_of_event(events[i]);
		uint64_t end = queue ? event_time(events[i], CL_PROFILING_COMMAND_END) : 0;

		if (end && end + queue->device->clock_offset > latest) {
			latest = end + queue->device->clock_offset;
			last = events[i];
		}
	}
	return last;
}

static void record_outcome(struct thread *thread, const struct call *call)
{
	enum effect effect = call->function->effect;
	const cl_word *event = (const cl_word *)ARGUMENT(call, event);

	if (effect == ALLOCATES)
		record_device_allocation(thread, ARGUMENT(call, size));
	else if (effect == WAITS_FOR_EVENTS)
		record_device_wait(thread, call->ticket, SCOPE_OF_MARK, call->awaited_event);
	if (!call->queue)
		return;

	if (effect == WAITS_FOR_QUEUE)
		record_device_wait(thread, call->ticket, SCOPE_OF_QUEUE, queue_id(call->queue));
	if ((uint32_t)ARGUMENT(call, blocks))
		record_device_wait(thread, call->ticket, SCOPE_OF_LAUNCH, 0);
	if (event)
		record(thread, RECORD_DEVICE_MARK,
		       FIELDS(call->ticket, *event, queue_id(call->queue),
			      (uint32_t)ARGUMENT(call, count) > 0));
}

static cl_word intercept(struct call *call, uintptr_t site)
{
	const struct function *function = call->function;
	struct thread *thread = thread_claim_anywhere();

	if (!thread)
		return call_real(call);
	call->ticket = ticket_next();

	bool entered = device_call_enter(thread, &function->name, site);
	if (function->effect == ENQUEUES)
		record_launch(thread, call->ticket);
	thread_release(thread);

	call->queue = queue_find(ARGUMENT(call, queue));
	cl_word result =
		function->effect == ENQUEUES && call->queue ? enqueue(call) : call_real(call);
	bool succeeded = function->returns_status ? (int)result == 0 : result != 0;
	if (succeeded && function->effect == WAITS_FOR_EVENTS && (uint32_t)ARGUMENT(call, count))
		call->awaited_event =
			last_to_end((const cl_word *)ARGUMENT(call, events), ARGUMENT(call, count));

	thread_reclaim(thread);
	if (succeeded)
		record_outcome(thread, call);
	if (entered && thread->call_path)
		call_leave(thread, ticks_now());
	thread_release(thread);
	return result;
}

/* `_` stands for any number of arguments. */
#pragma GCC diagnostic ignored "-Woverride-init"

#define PLACE(position, name) .name = (position)
#define PARAMETER(position, name) cl_word a##position
#define VALUE(position, name) a##position

#define FUNCTION(name, result, effect, work, ...)                                              \
	EXPORTED result name(EACH_ARGUMENT(PARAMETER, __VA_ARGS__))                            \
	{                                                                                      \
		static struct function function = { { #name, PATH_OPENCL_CALL },               \
						    { #name },                                 \
						    __builtin_types_compatible_p(result, int), \
						    effect,                                    \
						    work,                                      \
						    { EACH_ARGUMENT(PLACE, __VA_ARGS__) } };   \
		struct call call = { &function, { 0, EACH_ARGUMENT(VALUE, __VA_ARGS__) } };    \
                                                                                               \
		return (result)intercept(&call, (uintptr_t)__builtin_return_address(0));       \
	}

#include "runtime/gpu/opencl/functions.def"
