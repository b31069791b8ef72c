#include "runtime/core/sampler.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "format/perf_clock.h"
#include "runtime/signal/counters.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/kernel.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/writer.h"

/* The mapping keeps the event alive, so that the program never sees our descriptor for long. */
static bool start_perf_clock(struct thread *thread)
{
	long descriptor = perf_clock_open(process.hub->rate_hz);
	struct f_owner_ex owner = { F_OWNER_TID, thread->id };

	if (descriptor < 0)
		return false;
	void *page = (void *)syscall(SYS_mmap, NULL, (long)getpagesize(), PROT_READ, MAP_SHARED,
				     descriptor, 0L);
	if (page != MAP_FAILED) {
		thread->sampler.perf_page = page;
		if (syscall(SYS_fcntl, descriptor, F_SETOWN_EX, &owner) ||
		    syscall(SYS_fcntl, descriptor, F_SETSIG, SAMPLE_SIGNAL) ||
		    syscall(SYS_fcntl, descriptor, F_SETFL, O_ASYNC))
			pages_free(take(&thread->sampler.perf_page), getpagesize());
	}
	syscall(SYS_close, descriptor);
	return thread->sampler.perf_page;
}

static bool start_cpu_timer(struct thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = SAMPLE_SIGNAL,
				  ._sigev_un._tid = thread->id };
	/* Expiring at the first tick gives a thread shorter than the period its fair chance. */
	struct itimerspec times = { .it_value.tv_nsec = 1,
				    .it_interval = timespec_from_ns(process.hub->timer_period_ns) };

	return syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->sampler.timer) ==
		       0 &&
	       syscall(SYS_timer_settime, thread->sampler.timer, 0L, &times, NULL) == 0;
}

void sampler_start(struct thread *thread)
{
	thread->sampler.timer = -1;
	thread->sampler.perf_page = NULL;
	thread->sampler.owed_ns = 0;
	thread->kernel = (struct kernel_watch){ 0 };
	sample_signal_mask(SIG_UNBLOCK);
	counters_start(thread);

	/* The timer runs beside a perf event too, for the time in the kernel. */
	if (process.hub->sampler == SAMPLER_PERF_CLOCK && !start_perf_clock(thread)) {
		record_note(thread,
			    "Some threads were sampled at the kernel's tick rate: a limit on "
			    "open files or locked memory left no perf event for them.");
	}
	if (!start_cpu_timer(thread))
		record_note(thread, "Some threads were not sampled: the limit on pending signals "
				    "(ulimit -i) left no timer for them.");
}

void sampler_stop(struct thread *thread)
{
	if (thread->sampler.timer >= 0)
		syscall(SYS_timer_delete, thread->sampler.timer);
	pages_free(take(&thread->sampler.perf_page), getpagesize());
	thread->sampler.timer = -1;
	kernel_stop(thread);
	counters_stop(thread);
}
