/* A program that closes all its descriptors leaves those of counters, as if they were not open. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "runtime/core/hook.h"
#include "runtime/signal/descriptors.h"

/* glibc declares these from 2.34 on. */
EXPORTED int close_between(unsigned first, unsigned last, int flags) __asm__("close_range");
EXPORTED void close_upwards(int first) __asm__("closefrom");

HOOK_PREPARE(close)

static void *_Atomic next_between, *_Atomic next_upwards;

__attribute__((constructor)) static void find_next(void)
{
	hook_next(&next_between, "close_range");
	hook_next(&next_upwards, "closefrom");
}

EXPORTED int close(int descriptor)
{
	if (!descriptor_is_ours(descriptor))
		return NEXT(close)(descriptor);
	errno = EBADF;
	return -1;
}

int close_between(unsigned first, unsigned last, int flags)
{
	__typeof__(&close_between) next = hook_next(&next_between, "close_range");

	if (!next) {
		errno = ENOSYS;
		return -1;
	}
	for (int ours; (ours = descriptors_first_in(first, last)) >= 0; first = ours + 1) {
		if (first < (unsigned)ours && next(first, ours - 1, flags))
			return -1;
		if ((unsigned)ours == last)
			return 0;
	}
	return next(first, last, flags);
}

void close_upwards(int first)
{
	__typeof__(&close_upwards) next = hook_next(&next_upwards, "closefrom");
	int saved_errno = errno;

	first = MAX(first, 0);
	for (int ours; (ours = descriptors_first_in(first, UINT_MAX)) >= 0; first = ours + 1)
		if (first < ours && close_between(first, ours - 1, 0))
			while (first < ours)
				NEXT(close)(first++);
	errno = saved_errno;
	/* A library that has it privately, as libbsd may, is not found from here. */
	if (next)
		next(first);
	else if (close_between(first, UINT_MAX, 0))
		for (long end = sysconf(_SC_OPEN_MAX); first < end; first++)
			NEXT(close)(first);
}
