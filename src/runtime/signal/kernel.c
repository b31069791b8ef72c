#include "runtime/signal/kernel.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/hash.h"
#include "format/perf_clock.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/writer.h"

enum {
	WINDOW_NS = 64 * 1000 * 1000,
	NOTABLE_SHARE_DIVISOR = 4,
	RING_DATA_PAGES = 2,
	KERNEL_RATE_HZ = 250
};

/* The kernel's name for the calling thread's user time, which it counts in ticks. */
#define CLOCK_THREAD_USER_TIME ((clockid_t)-3)

static size_t ring_size(void)
{
	return (1 + RING_DATA_PAGES) * process.page_size;
}

static void open_ring(struct thread *thread)
{
	static atomic_bool refused;
	struct perf_event_attr attributes = perf_clock_attributes(KERNEL_RATE_HZ);

	if (refused)
		return;
	attributes.exclude_kernel = 0;
	attributes.exclude_user = 1;
	attributes.sample_type = PERF_SAMPLE_CALLCHAIN;
	attributes.sample_max_stack = KERNEL_FRAME_LIMIT;
	long descriptor = perf_open(&attributes, 0);
	if (descriptor < 0) {
		refused = true;
		record_note(thread, errno == EACCES
					    ? "Much time is in the kernel. To see its functions, "
					      "set kernel.perf_event_paranoid to 1 or less, or run "
					      "with CAP_PERFMON."
					    : "Much time is in the kernel. To see its functions, "
					      "perf_event_open must be allowed, which a container "
					      "or the kernel's build forbids here.");
		return;
	}
	void *ring = (void *)syscall(SYS_mmap, NULL, ring_size(), PROT_READ | PROT_WRITE,
				     MAP_SHARED, descriptor, 0L);
	syscall(SYS_close, descriptor);
	thread->kernel.ring = ring == MAP_FAILED ? NULL : ring;
	memset(thread->kernel_stacks, 0, sizeof thread->kernel_stacks);
}

void kernel_stop(struct thread *thread)
{
	pages_free(take(&thread->kernel.ring), ring_size());
}

void kernel_watch(struct thread *thread)
{
	struct kernel_watch *watch = &thread->kernel;
	struct rusage usage = { 0 };
	uint64_t window_ns = thread->accounted_cpu_ns - watch->window_start_ns;

	/* Samples in a recorded call get no frames, and its library may well live in the kernel. */
	watch->window_counts &= !thread->call_path;
	if (window_ns < WINDOW_NS)
		return;
	syscall(SYS_getrusage, RUSAGE_THREAD, &usage);

	uint64_t system_ns = usage.ru_stime.tv_sec * NS_PER_SECOND + usage.ru_stime.tv_usec * 1000;
	uint64_t spent_ns = system_ns - watch->system_ns;
	if (!watch->ring && watch->window_counts && spent_ns > window_ns / NOTABLE_SHARE_DIVISOR)
		open_ring(thread);
	else if (watch->ring && spent_ns < window_ns / (NOTABLE_SHARE_DIVISOR * 8))
		kernel_stop(thread);
	watch->window_start_ns = thread->accounted_cpu_ns;
	watch->system_ns = system_ns;
	watch->window_counts = true;
}

static uint64_t ring_word(const struct perf_event_mmap_page *ring, uint64_t position)
{
	const uint64_t *data = (const uint64_t *)((const char *)ring + process.page_size);
	return data[position % (RING_DATA_PAGES * process.page_size) / sizeof *data];
}

static struct kernel_stack *stack_slot(struct thread *thread, uintptr_t pc)
{
	return &thread->kernel_stacks[hash_mix(0, pc) % KERNEL_STACK_COUNT];
}

/* A chain is a marker, the kernel's frames, another marker, and the user's pc. */
static void keep_chain(struct thread *thread, uint64_t position)
{
	const struct perf_event_mmap_page *ring = thread->kernel.ring;
	uint64_t length = ring_word(ring, position);
	struct kernel_stack stack = { 0 };

	for (uint64_t i = 1; i < length; i++) {
		uint64_t word = ring_word(ring, position + i * sizeof word);
		if (word == (uint64_t)PERF_CONTEXT_USER) {
			stack.user_pc = ring_word(ring, position + (i + 1) * sizeof word);
			*stack_slot(thread, stack.user_pc) = stack;
			return;
		}
		if (word < (uint64_t)PERF_CONTEXT_MAX && stack.count < KERNEL_FRAME_LIMIT) {
			stack.frames[stack.count] = word - (stack.count > 0);
			stack.count++;
		}
	}
}

const struct kernel_stack *kernel_stack_at(struct thread *thread, uintptr_t pc)
{
	struct perf_event_mmap_page *ring = thread->kernel.ring;
	if (!ring)
		return NULL;

	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	for (uint64_t tail = ring->data_tail; tail < head;) {
		uint64_t header = ring_word(ring, tail);
		if ((uint32_t)header == PERF_RECORD_SAMPLE)
			keep_chain(thread, tail + sizeof header);
		tail += MAX(header >> 48, sizeof header);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);

	const struct kernel_stack *stack = stack_slot(thread, pc);
	return stack->user_pc == pc ? stack : NULL;
}

bool kernel_took_tick(struct thread *thread)
{
	uint64_t before = thread->kernel.user_ns;

	thread->kernel.user_ns = clock_ns(CLOCK_THREAD_USER_TIME);
	return thread->kernel.user_ns - before < process.hub->timer_period_ns;
}
