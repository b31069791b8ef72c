#include "runtime/signal/descriptors.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>

#include "runtime/signal/arch.h"
#include "runtime/signal/state.h"

enum {
	HIGHEST_FIRST_DESCRIPTOR = 2048,
	DESCRIPTOR_LIMIT = 8192,
	LIFT_ATTEMPTS = 1000,
};

static uint64_t event_ids[DESCRIPTOR_LIMIT];

/* The limit on open files belongs to the process, so one thread at a time lifts it. */
static atomic_flag lifting = ATOMIC_FLAG_INIT;
static struct rlimit64 program_limit, lifted_limit;

static bool exchange_limit(const struct rlimit64 *wanted, struct rlimit64 *old)
{
	return kernel_call(0, RLIMIT_NOFILE, (long)wanted, (long)old, 0, 0, SYS_prlimit64) == 0;
}

/* If the limit is not as expected, the program has just set it, and that stands. */
static bool change_limit(const struct rlimit64 *expected, const struct rlimit64 *wanted)
{
	struct rlimit64 old = { 0 };

	if (!exchange_limit(wanted, &old))
		return false;
	if (old.rlim_cur == expected->rlim_cur && old.rlim_max == expected->rlim_max)
		return true;
	exchange_limit(&old, NULL);
	return false;
}

static bool begin_lifting(void)
{
	for (int attempt = 0; attempt < LIFT_ATTEMPTS; attempt++) {
		if (!atomic_flag_test_and_set(&lifting))
			return true;
		short_kernel_call(SYS_sched_yield, 0, 0, 0);
	}
	return false;
}

static long copy_from(int descriptor, uint64_t lowest)
{
	return short_kernel_call(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, (long)lowest);
}

/* A descriptor above the soft limit stays valid, and takes none of the program's share. */
static long copy_above_low_limit(int descriptor)
{
	long copy = -1;

	if (!begin_lifting())
		return -1;
	if (exchange_limit(NULL, &program_limit) &&
	    program_limit.rlim_cur < MIN(program_limit.rlim_max, DESCRIPTOR_LIMIT / 2 + 1)) {
		lifted_limit = (struct rlimit64){ MIN(program_limit.rlim_max, DESCRIPTOR_LIMIT),
						  program_limit.rlim_max };
		if (change_limit(&program_limit, &lifted_limit)) {
			copy = copy_from(descriptor, program_limit.rlim_cur);
			change_limit(&lifted_limit, &program_limit);
		}
	}
	atomic_flag_clear(&lifting);
	return copy;
}

static long copy_to_upper_half(int descriptor)
{
	struct rlimit64 limit = { 0 };

	exchange_limit(NULL, &limit);
	return copy_from(descriptor, MIN(limit.rlim_cur / 2, HIGHEST_FIRST_DESCRIPTOR));
}

int descriptor_adopt(int descriptor, uint64_t *id)
{
	long copy = copy_above_low_limit(descriptor);

	if (copy < 0)
		copy = copy_to_upper_half(descriptor);
	short_kernel_call(SYS_close, descriptor, 0, 0);
	if (copy >= DESCRIPTOR_LIMIT)
		short_kernel_call(SYS_close, copy, 0, 0);
	if (copy < 0 || copy >= DESCRIPTOR_LIMIT)
		return -1;
	short_kernel_call(SYS_ioctl, copy, PERF_EVENT_IOC_ID, (long)id);
	event_ids[copy] = *id;
	return (int)copy;
}

void descriptor_close(int descriptor)
{
	event_ids[descriptor] = 0;
	short_kernel_call(SYS_close, descriptor, 0, 0);
}

bool descriptor_has_event(int descriptor, uint64_t id)
{
	uint64_t found = 0;

	return descriptor >= 0 &&
	       short_kernel_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, (long)&found) == 0 &&
	       found == id;
}

bool descriptor_is_ours(int descriptor)
{
	return descriptor >= 0 && descriptor < DESCRIPTOR_LIMIT && event_ids[descriptor] &&
	       descriptor_has_event(descriptor, event_ids[descriptor]);
}

int descriptors_first_in(unsigned first, unsigned last)
{
	if (!process.hub || !process.hub->term_count)
		return -1;
	for (unsigned number = first; number <= last && number < DESCRIPTOR_LIMIT; number++)
		if (descriptor_is_ours((int)number))
			return (int)number;
	return -1;
}

void descriptors_forget_parent(void)
{
	/* Another thread may have had the limit lifted at the moment of the fork. */
	if (atomic_flag_test_and_set(&lifting))
		change_limit(&lifted_limit, &program_limit);
	atomic_flag_clear(&lifting);
	for (int ours = 0; (ours = descriptors_first_in(ours, DESCRIPTOR_LIMIT)) >= 0; ours++)
		descriptor_close(ours);
}
