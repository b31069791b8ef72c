/* The calls in which a driver starts its threads. Those are no part of the program's waits. */
#include "runtime/core/hook.h"
#include "runtime/gpu/opencl/library.h"
#include "runtime/signal/state.h"

static cl_word call_as_helper(struct cl_function *function, const cl_word *arguments,
			      cl_word absent)
{
	struct thread *thread = current_thread;
	bool was_helper = thread && thread->is_helper;

	if (thread)
		thread->is_helper = true;
	cl_word result = cl_call(function, arguments, absent);
	if (thread)
		thread->is_helper = was_helper;
	return result;
}

EXPORTED int clGetPlatformIDs(cl_word room, cl_word platforms, cl_word count)
{
	return (int)call_as_helper(CL_FUNCTION(clGetPlatformIDs),
				   CL_ARGUMENTS(room, platforms, count), CL_INVALID_OPERATION);
}

EXPORTED int clGetDeviceIDs(cl_word platform, cl_word type, cl_word room, cl_word devices,
			    cl_word count)
{
	return (int)call_as_helper(CL_FUNCTION(clGetDeviceIDs),
				   CL_ARGUMENTS(platform, type, room, devices, count),
				   CL_INVALID_OPERATION);
}

EXPORTED cl_word clCreateContext(cl_word properties, cl_word count, cl_word devices,
				 cl_word callback, cl_word data, cl_word status)
{
	return call_as_helper(CL_FUNCTION(clCreateContext),
			      CL_ARGUMENTS(properties, count, devices, callback, data, status), 0);
}

EXPORTED cl_word clCreateContextFromType(cl_word properties, cl_word type, cl_word callback,
					 cl_word data, cl_word status)
{
	return call_as_helper(CL_FUNCTION(clCreateContextFromType),
			      CL_ARGUMENTS(properties, type, callback, data, status), 0);
}
