/* Recording the calls of libc by which one thread waits for another, or lets it go on. */
#pragma once

#include "runtime/hooks/blocking.h"

struct primitive {
	struct path_name name;	   /* of a wait or signal */
	struct path_name function; /* libc's, in which a helper merely sleeps */
	struct path_name attempt;  /* of a lock: the function that only tries */
};

/* Calls `real`, which waits for the object that is its first argument. */
long await(const struct primitive *primitive, word_function *real, WORDS);

void signal_waiters(const struct path_name *name, uint64_t object);

/* Call it before the call that releases `object`. */
static ALWAYS_INLINE void signal_if_awaited(const struct path_name *name, uint64_t object)
{
	if (meeting_has_waiters(object))
		signal_waiters(name, object);
}
