/*
 * A frame of Java or Python is stored as the address of a path that is in no module. No code lies
 * that high, so its bits are free for a method and a line. The highest set bit tells the language.
 */
#pragma once

#include "base/macros.h"

enum {
	METHOD_LINE_BITS = 16
};

/* Each is the number of bits in the ids of its methods. */
enum method_language {
	PYTHON_METHODS = 45,
	JAVA_METHODS = 46
};

/* A RECORD_METHOD has these as the class file does, each followed by a zero. */
enum java_name_part {
	JAVA_CLASS,
	JAVA_METHOD,
	JAVA_SIGNATURE,
	JAVA_SOURCE_FILE,
	JAVA_NAME_PART_COUNT
};

/* From a hash of the method's names, so that it is the same in every process. */
static inline uint64_t method_id_of_hash(enum method_language language, uint64_t hash)
{
	return hash >> (64 - language);
}

/* Line 0 is unknown. */
static inline uint64_t frame_of_method(enum method_language language, uint64_t id, uint16_t line)
{
	return (UINT64_C(1) << language | id) << METHOD_LINE_BITS | line;
}

static inline bool is_method_frame(enum method_language language, uint64_t address)
{
	return address >> (language + METHOD_LINE_BITS) == 1;
}

static inline uint64_t method_frame_id(enum method_language language, uint64_t frame)
{
	return frame >> METHOD_LINE_BITS & ((UINT64_C(1) << language) - 1);
}

static inline uint16_t method_frame_line(uint64_t frame)
{
	return (uint16_t)frame;
}
