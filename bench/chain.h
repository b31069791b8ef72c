/* Deep stacks of distinct functions with frames of many sizes, as real programs have. */
#pragma once

#include <stdint.h>

typedef uint64_t chain_link(int depth, uint64_t path, void (*bottom)(void));

enum {
	CHAIN_LINKS = 256
};

static chain_link *const chain_links[CHAIN_LINKS];

/* Calls `bottom` under `depth` frames. Each `path` takes another way through the functions. */
static inline __attribute__((always_inline)) uint64_t chain_descend(int depth, uint64_t path,
								    void (*bottom)(void))
{
	path = path * 6364136223846793005u + 1442695040888963407u;
	return chain_links[path >> 56](depth, path, bottom);
}

/* clang-format off */
#define CHAIN_ROW(each, high) \
	each(high##0) each(high##1) each(high##2) each(high##3) \
	each(high##4) each(high##5) each(high##6) each(high##7) \
	each(high##8) each(high##9) each(high##a) each(high##b) \
	each(high##c) each(high##d) each(high##e) each(high##f)
#define CHAIN_ALL(each) \
	CHAIN_ROW(each, 0) CHAIN_ROW(each, 1) CHAIN_ROW(each, 2) CHAIN_ROW(each, 3) \
	CHAIN_ROW(each, 4) CHAIN_ROW(each, 5) CHAIN_ROW(each, 6) CHAIN_ROW(each, 7) \
	CHAIN_ROW(each, 8) CHAIN_ROW(each, 9) CHAIN_ROW(each, a) CHAIN_ROW(each, b) \
	CHAIN_ROW(each, c) CHAIN_ROW(each, d) CHAIN_ROW(each, e) CHAIN_ROW(each, f)
/* clang-format on */

#define CHAIN_DEFINE(id)                                                          \
	static uint64_t link_##id(int depth, uint64_t path, void (*bottom)(void)) \
	{                                                                         \
		volatile uint64_t locals[1 + 0x##id % 13];                        \
		locals[0] = 0x##id;                                               \
		if (depth > 1)                                                    \
			chain_descend(depth - 1, path, bottom);                   \
		else                                                              \
			bottom();                                                 \
		return locals[0];                                                 \
	}
#define CHAIN_NAME(id) link_##id,

CHAIN_ALL(CHAIN_DEFINE)
static chain_link *const chain_links[CHAIN_LINKS] = { CHAIN_ALL(CHAIN_NAME) };
