/* Whether calls return. Taking one to return that does not would make false loops. */
#pragma once

#include "base/map.h"
#include "binary/image.h"

/* For one thread. */
struct callees {
	const struct image *image;
	struct map verdicts;
	/* What the caller's source declares never to return, by callee_key(). May be NULL. */
	const struct map *declared;
};

bool call_returns(struct callees *callees, const struct instruction *call);
void callees_release(struct callees *callees);

static inline uint64_t callee_key(const char *symbol)
{
	return hash_bytes(0, symbol, __builtin_strlen(symbol));
}
