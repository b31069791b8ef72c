/* A Python frame is stored as a Java frame is (java.h), with a lower bit to mark it. */
#pragma once

#include "base/macros.h"

enum {
	PYTHON_LINE_BITS = 16,
	PYTHON_FUNCTION_ID_BITS = 45
};

/* An id is a hash of the name, file and first line. Line 0 is unknown. */
static inline uint64_t python_frame(uint64_t function_id, uint16_t line)
{
	return (UINT64_C(1) << PYTHON_FUNCTION_ID_BITS | function_id) << PYTHON_LINE_BITS | line;
}

static inline bool is_python_frame(uint64_t address)
{
	return address >> (PYTHON_FUNCTION_ID_BITS + PYTHON_LINE_BITS) == 1;
}

static inline uint64_t python_frame_function(uint64_t frame)
{
	return frame >> PYTHON_LINE_BITS & ((UINT64_C(1) << PYTHON_FUNCTION_ID_BITS) - 1);
}

static inline uint16_t python_frame_line(uint64_t frame)
{
	return (uint16_t)frame;
}
