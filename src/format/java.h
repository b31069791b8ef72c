/*
 * A Java frame is stored as the address of a path that is in no module. No code lies that high, so
 * its bits are free for a method and a line.
 */
#pragma once

#include "base/macros.h"

enum {
	JAVA_LINE_BITS = 16,
	JAVA_METHOD_ID_BITS = 46
};

/* A RECORD_METHOD has these as the class file does, each followed by a zero. */
enum java_name_part {
	JAVA_CLASS,
	JAVA_METHOD,
	JAVA_SIGNATURE,
	JAVA_SOURCE_FILE,
	JAVA_NAME_PART_COUNT
};

/* An id is a hash of the name, and so the same in every process. Line 0 is unknown. */
static inline uint64_t java_frame(uint64_t method_id, uint16_t line)
{
	return (UINT64_C(1) << JAVA_METHOD_ID_BITS | method_id) << JAVA_LINE_BITS | line;
}

static inline bool is_java_frame(uint64_t address)
{
	return address >> (JAVA_METHOD_ID_BITS + JAVA_LINE_BITS) == 1;
}

static inline uint64_t java_frame_method(uint64_t frame)
{
	return frame >> JAVA_LINE_BITS & ((UINT64_C(1) << JAVA_METHOD_ID_BITS) - 1);
}

static inline uint16_t java_frame_line(uint64_t frame)
{
	return (uint16_t)frame;
}
