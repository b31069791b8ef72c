/* The most that an input may describe. Past these it is refused. docs/inputs.md lists them. */
#pragma once

enum {
	RANK_LIMIT = 1 << 22,
	GROUP_MEMBER_LIMIT = 1 << 28, /* summed over all communicators */
	NODE_LIMIT = 1 << 28,
};
