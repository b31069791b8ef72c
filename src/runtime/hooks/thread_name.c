#include <pthread.h>

#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/threads.h"

HOOK_PREPARE(pthread_setname_np)

/* Only its own thread writes a stream, so a name that another thread gives is not kept. */
EXPORTED int pthread_setname_np(pthread_t id, const char *name)
{
	int failure = NEXT(pthread_setname_np)(id, name);

	if (!failure && pthread_equal(id, pthread_self()) && process_own_thread())
		thread_record_name(name, NAME_MAY_BE_CUT);
	return failure;
}
