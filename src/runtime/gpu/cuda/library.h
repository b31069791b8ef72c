/* CUPTI, found and opened while the program runs, so that it fits the program's CUDA. */
#pragma once

#include <cupti.h>

#include "base/macros.h"

#define CUPTI_FUNCTIONS(X)                        \
	X(cuptiSubscribe)                         \
	X(cuptiUnsubscribe)                       \
	X(cuptiEnableCallback)                    \
	X(cuptiGetCallbackName)                   \
	X(cuptiGetResultString)                   \
	X(cuptiGetDeviceId)                       \
	X(cuptiGetStreamIdEx)                     \
	X(cuptiActivityRegisterCallbacks)         \
	X(cuptiActivityRegisterTimestampCallback) \
	X(cuptiActivityEnable)                    \
	X(cuptiActivityDisable)                   \
	X(cuptiActivityGetNextRecord)             \
	X(cuptiActivityGetNumDroppedRecords)      \
	X(cuptiActivityFlushAll)

struct cupti {
#define X(name) __typeof__(name) *(name);
	CUPTI_FUNCTIONS(X)
#undef X
};

#pragma GCC visibility push(hidden)
extern struct cupti cupti;
#pragma GCC visibility pop

/* Fills `cupti`, and keeps its threads from being measured. Returns false if there is none. */
bool cupti_open(void);

/* The function of CUPTI that the code at `caller` would reach without tarry, or NULL. */
void *cupti_function_for(const void *caller, const char *name);

/* Whether `address` is in the CUDA driver. */
bool is_driver_code(const void *address);
