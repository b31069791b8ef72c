#include "runtime/signal/counters.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "format/perf_clock.h"
#include "runtime/signal/arch.h"
#include "runtime/signal/descriptors.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/sample.h"
#include "runtime/signal/writer.h"
#include "unwind/cfi.h"

enum {
	SKID_FRAME_LIMIT = 3,
	REST_FACTOR = 4,
	BREAKPOINT_OVERFLOWS = 256,
};

static const struct path_name unplaced = { "<too rare to sample>", PATH_UNSEEN };

/* Starts the event. It stops after so many more overflows, so that signals cannot pile up. */
static void arm(const struct thread_counter *counter, long overflows)
{
	short_kernel_call(SYS_ioctl, counter->descriptor, PERF_EVENT_IOC_REFRESH, overflows);
}

static void open_counter(struct thread *thread, struct thread_counter *counter,
			 struct perf_event_attr attributes)
{
	struct f_owner_ex owner = { F_OWNER_TID, thread->id };
	KEEP_ERRNO;

	attributes.disabled = !!attributes.sample_period;
	int descriptor = perf_open(&attributes, 0);
	*counter = (struct thread_counter){ .descriptor = -1 };
	if (descriptor >= 0)
		counter->descriptor = descriptor_adopt(descriptor, &counter->id);
	if ((descriptor = counter->descriptor) < 0)
		return;
	if (attributes.precise_ip) {
		void *ring = (void *)syscall(SYS_mmap, NULL, 2 * process.page_size,
					     PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0L);
		counter->ring = ring == MAP_FAILED ? NULL : ring;
	}
	if (attributes.sample_period) {
		short_kernel_call(SYS_fcntl, descriptor, F_SETOWN_EX, (long)&owner);
		short_kernel_call(SYS_fcntl, descriptor, F_SETSIG, SAMPLE_SIGNAL);
		short_kernel_call(SYS_fcntl, descriptor, F_SETFL, O_ASYNC);
		/* Some kernels never restart a breakpoint that has reached its limit. */
		arm(counter, attributes.type == PERF_TYPE_BREAKPOINT ? BREAKPOINT_OVERFLOWS : 1);
	}
}

void counters_start(struct thread *thread)
{
	struct thread_counters *counters = &thread->counters;

	counters->count = MIN(process.hub->term_count, SAMPLED_TERM_LIMIT);
	counters->due = 0;
	if (counters->has_sums)
		__builtin_memset(counters->sums, 0, sizeof counters->sums);
	for (uint32_t term = 0; term < counters->count; term++)
		counters->items[term].descriptor = -1;
	for (uint32_t term = 0; term < counters->count; term++) {
		open_counter(thread, &counters->items[term], process.hub->terms[term]);
		if (counters->items[term].descriptor >= 0)
			record_with_blob(thread, RECORD_COUNTS, FIELDS(0, term), NULL, 0);
		else
			record_note(
				thread,
				"Some threads have no counters: the limit on open files (ulimit "
				"-n) is too low, or the program uses the counters itself.");
	}
}

static void reopen(struct thread *thread, uint32_t term)
{
	struct thread_counter *counter = &thread->counters.items[term];

	pages_free(take(&counter->ring), 2 * process.page_size);
	record_note(thread, "The program closed the descriptors of counters, so some of their "
			    "counts are missing.");
	open_counter(thread, counter, process.hub->terms[term]);
}

/* What the counter has gained since the previous call. */
static struct counter_reading take_gain(struct thread *thread, uint32_t term)
{
	struct thread_counter *counter = &thread->counters.items[term];
	struct counter_reading before = counter->charged;

	if (descriptor_has_event(counter->descriptor, counter->id))
		short_kernel_call(SYS_read, counter->descriptor, (long)&counter->charged,
				  sizeof before);
	else if (counter->descriptor >= 0)
		reopen(thread, term);
	return reading_since(counter->charged, before);
}

static void record_gain(struct thread *thread, uint32_t path, uint32_t term,
			struct counter_reading gain)
{
	if (gain.count || gain.enabled_ns)
		record(thread, RECORD_COUNTS,
		       FIELDS(path, term, gain.count, gain.enabled_ns,
			      gain.enabled_ns - MIN(gain.running_ns, gain.enabled_ns)));
}

/* Leaves `withheld` of the gain to a later reading, and also what is beyond `most`. */
static void charge_part(struct thread *thread, uint32_t term, uint32_t path, uint64_t withheld,
			uint64_t most)
{
	struct counter_reading gain = take_gain(thread, term);
	uint64_t part = MIN(gain.count - MIN(withheld, gain.count), most);

	thread->counters.items[term].charged.count -= gain.count - part;
	gain.count = part;
	if (gain.count && !path)
		path = path_of_name(thread, &unplaced);
	record_gain(thread, path, term, gain);
	thread->counters.items[term].latest_path = path;
}

static void charge(struct thread *thread, uint32_t term, uint32_t path)
{
	charge_part(thread, term, path, 0, UINT64_MAX);
}

/* What a clock has gained beyond its period was in the kernel; the samples of time take that. */
static uint64_t most_at_overflow(const struct perf_event_attr *event)
{
	if (!term_is_clock(event))
		return UINT64_MAX;
	return event->freq ? NS_PER_SECOND / event->sample_freq : event->sample_period;
}

static void flush_sum(struct thread *thread, struct counter_sum *sum)
{
	record_gain(thread, sum->path, sum->term, sum->gain);
	sum->gain = (struct counter_reading){ 0 };
}

static void flush_sums(struct thread *thread)
{
	for (size_t i = 0; thread->counters.has_sums && i < COUNTER_SUM_COUNT; i++)
		flush_sum(thread, &thread->counters.sums[i]);
	thread->counters.has_sums = false;
}

void counters_settle(struct thread *thread, uint32_t path)
{
	struct thread_counters *counters = &thread->counters;

	for (uint32_t term = 0; term < counters->count; term++) {
		struct counter_sum *sum =
			&counters->sums[(path * counters->count + term) % COUNTER_SUM_COUNT];
		if (sum->path != path || sum->term != term)
			flush_sum(thread, sum);
		sum->path = path;
		sum->term = term;
		reading_add(&sum->gain, take_gain(thread, term));
		counters->items[term].latest_path = path;
	}
	counters->has_sums = true;
}

void counters_at_sample(struct thread *thread, uint32_t path, uint64_t backlog_ns)
{
	for (uint32_t term = 0; term < thread->counters.count; term++) {
		const struct thread_counter *counter = &thread->counters.items[term];
		const struct perf_event_attr *event = &process.hub->terms[term];
		if (term_is_clock(event))
			charge_part(thread, term, path, backlog_ns, UINT64_MAX);
		else if (!event->sample_period)
			charge(thread, term, path);
		else if (counter->descriptor >= 0 &&
			 !descriptor_has_event(counter->descriptor, counter->id))
			reopen(thread, term);
	}
	flush_sums(thread);
}

void counters_at_switch(struct thread *thread, uint32_t path)
{
	for (uint32_t term = 0; term < thread->counters.count; term++)
		if (term_counts_switches(&process.hub->terms[term]))
			charge(thread, term, path);
}

void counters_take_due(struct thread *thread, uint32_t path)
{
	uint32_t due = atomic_exchange(&thread->counters.due, 0);

	for (uint32_t term = 0; term < thread->counters.count; term++)
		if (due >> term & 1)
			charge_part(thread, term, path, 0,
				    most_at_overflow(&process.hub->terms[term]));
}

void counters_stop(struct thread *thread)
{
	struct thread_counters *counters = &thread->counters;

	for (uint32_t term = 0; term < counters->count; term++) {
		struct thread_counter *counter = &counters->items[term];
		charge(thread, term, counter->latest_path);
		int descriptor = counter->descriptor;
		counter->descriptor = -1;
		atomic_signal_fence(memory_order_seq_cst);
		if (descriptor < 0)
			continue;
		/* A child may still have it open, and its signal must not outlive an exec. */
		short_kernel_call(SYS_ioctl, descriptor, PERF_EVENT_IOC_DISABLE, 0);
		descriptor_close(descriptor);
		pages_free(take(&counter->ring), 2 * process.page_size);
	}
	flush_sums(thread);
	counters->count = 0;
	counters->due = 0;
}

static uintptr_t take_precise_pc(const struct thread_counter *counter)
{
	struct perf_event_mmap_page *ring = counter->ring;
	uintptr_t pc = 0;

	if (!ring)
		return 0;
	const uint64_t *words = (const uint64_t *)((const char *)ring + process.page_size);
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = ring->data_tail; tail < head;) {
		uint64_t header = words[tail % process.page_size / sizeof *words];
		if ((uint32_t)header == PERF_RECORD_SAMPLE)
			pc = words[(tail + sizeof header) % process.page_size / sizeof *words];
		tail += MAX(header >> 48, sizeof header);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return pc;
}

size_t counters_correct_stack(struct thread *thread, uintptr_t *frames, size_t count,
			      size_t capacity)
{
	uintptr_t pc = thread->counters.precise_pc;
	const struct module *module = is_own_code(pc) ? NULL : module_at(thread, pc);
	const struct unwind_module *tables = module ? module->unwind : NULL;
	struct fde function;

	if (!tables || !cfi_find_fde(&tables->eh_frame, pc, &function) || count >= capacity)
		return count;
	/* Its function has since called others, or else has returned. */
	for (size_t i = 0; i < MIN(count, SKID_FRAME_LIMIT); i++)
		if (frames[i] >= function.start && frames[i] < function.end) {
			frames[i] = pc;
			for (size_t kept = i; kept < count; kept++)
				((volatile uintptr_t *)frames)[kept - i] = frames[kept];
			return count - i;
		}
	for (size_t i = count; i; i--)
		((volatile uintptr_t *)frames)[i] = frames[i - 1];
	frames[0] = pc;
	return count + 1;
}

static void take_overflow(struct thread *thread, const void *context)
{
	uint64_t ticks = ticks_now();
	uint32_t path;

	/* A sample that is left out loses no count: the next one carries it. */
	if (!sample_place(thread, context, false, &path))
		return;
	counters_take_due(thread, path);
	uint64_t end = ticks_now();
	thread->counters.rest_until = end + REST_FACTOR * (end - ticks);
	writer_commit(thread);
}

bool counters_overflow(struct thread *thread, const siginfo_t *info, const void *context)
{
	struct thread_counters *counters = &thread->counters;
	uint32_t term = 0;

	while (term < counters->count && counters->items[term].descriptor != info->si_fd)
		term++;
	if (term == counters->count)
		return info->si_code == POLL_HUP;
	if (info->si_code != POLL_HUP)
		short_kernel_call(SYS_ioctl, info->si_fd, PERF_EVENT_IOC_DISABLE, 0);

	uintptr_t pc = take_precise_pc(&counters->items[term]);
	/* Hardware counts our walks too, so two short periods could starve the program. */
	if (term_is_hardware(&process.hub->terms[term]) && ticks_now() < counters->rest_until) {
		/* Skipped. */
	} else if (thread->busy) {
		counters->due |= UINT32_C(1) << term;
		thread->sample_due = true;
	} else {
		counters->due = UINT32_C(1) << term;
		counters->precise_pc = pc;
		thread->busy = true;
		call_on_stack(thread, context, take_overflow, thread->work_stack_top);
		thread->busy = false;
		counters->precise_pc = 0;
		counters->due = 0;
	}
	arm(&counters->items[term], 1);
	return true;
}
