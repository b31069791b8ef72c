/* The most that an input may describe. Past these it is refused. docs/inputs.md lists them. */
#pragma once

#include "base/error.h"

enum {
	RANK_LIMIT = 1 << 22,
	GROUP_MEMBER_LIMIT = 1 << 28, /* summed over all communicators */
	NODE_LIMIT = 1 << 27,
	METRIC_LIMIT = 1 << 12,
	DEPTH_LIMIT = 1 << 18, /* of nested XML elements */
	EXPANSION_LIMIT = 256,
};

/* How many bytes tarry makes of a compressed input of this size. */
static inline uint64_t expansion_budget(uint64_t size)
{
	return EXPANSION_LIMIT * MAX(size, 1 << 20);
}

static inline struct error *too_many(const char *things, int limit)
{
	return error_new("the input has more than %d %s, which is tarry's limit", limit, things);
}

static inline struct error *too_expansive(void)
{
	return error_new("it expands to more than %d times its size, which is tarry's limit",
			 EXPANSION_LIMIT);
}
