/* The most that an input may describe. Past these it is refused. docs/inputs.md lists them. */
#pragma once

#include "base/error.h"

enum {
	RANK_LIMIT = 1 << 22,
	GROUP_MEMBER_LIMIT = 1 << 28, /* summed over all communicators */
	NODE_LIMIT = 1 << 27,
};

static inline struct error *too_many(const char *things, int limit)
{
	return error_new("the input has more than %d %s, which is tarry's limit", limit, things);
}
