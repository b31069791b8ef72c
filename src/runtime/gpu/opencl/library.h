/* What tarry uses of OpenCL, whose numbers the standard fixes. Every argument fits in a word. */
#pragma once

#include <stdatomic.h>

#include "runtime/core/scope.h"

typedef uintptr_t cl_word;

enum {
	CL_COMPLETE = 0,
	CL_PROFILING_INFO_NOT_AVAILABLE = -7,
	CL_INVALID_VALUE = -30,
	CL_INVALID_OPERATION = -59,

	CL_QUEUE_PROFILING_ENABLE = 1 << 1,
	CL_QUEUE_ON_DEVICE = 1 << 2,

	CL_QUEUE_DEVICE = 0x1091,
	CL_QUEUE_PROPERTIES = 0x1093,
	CL_QUEUE_PROPERTIES_ARRAY = 0x1098,
	CL_IMAGE_ELEMENT_SIZE = 0x1111,
	CL_KERNEL_FUNCTION_NAME = 0x1190,
	CL_EVENT_COMMAND_QUEUE = 0x11d0,
	CL_PROFILING_COMMAND_QUEUED = 0x1280,
	CL_PROFILING_COMMAND_START = 0x1282,
	CL_PROFILING_COMMAND_END = 0x1283,
};

enum {
	CL_ARGUMENT_LIMIT = 14
};

/* Found at its first use, since a program may open its loader late, and privately. */
struct cl_function {
	const char *name;
	void *_Atomic address;
};

/* `arguments` are CL_ARGUMENT_LIMIT words. If there is no such function, it gives `absent`. */
cl_word cl_call(struct cl_function *function, const cl_word *arguments, cl_word absent);

static inline int cl_status(struct cl_function *function, const cl_word *arguments)
{
	return (int)cl_call(function, arguments, CL_INVALID_OPERATION);
}

#define CL_FUNCTION(name)                                        \
	({                                                       \
		static struct cl_function function_ = { #name }; \
		&function_;                                      \
	})
#define CL_ARGUMENTS(...) ((cl_word[CL_ARGUMENT_LIMIT]){ __VA_ARGS__ })

/* The loader's own functions: those that return a status, and those that return an object. */
#define CL_CALL(name, ...) cl_status(CL_FUNCTION(name), CL_ARGUMENTS(__VA_ARGS__))
#define CL_CREATE(name, ...) cl_call(CL_FUNCTION(name), CL_ARGUMENTS(__VA_ARGS__), 0)

/* A property of one word from a clGet...Info function, or 0. */
#define CL_INFO(name, object, property)                                                        \
	({                                                                                     \
		cl_word value_ = 0;                                                            \
		CL_CALL(name, object, property, sizeof value_, (cl_word)&value_) ? 0 : value_; \
	})
