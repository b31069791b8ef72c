#include "launch/outside/perf_ring.h"

#include <errno.h>
#include <time.h>

#include "base/cursor.h"
#include "format/perf_clock.h"

enum {
	STACK_COPY_SIZE = 62 << 10, /* a whole record must stay under 64 KiB */
	LARGEST_RING = PERF_RING_SAMPLES << 16,
	SMALLEST_RING = 2 << 16,
	PC = UNWIND_REGISTER_COUNT,
};

/* The kernel's numbers for the registers that we ask for, and ours for each in that order. */
#if defined(__x86_64__)
#define REGISTER_MASK 0xff01ffull
static const uint8_t register_order[] = {
	0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15
};
#else
#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define FIRST_32 EIGHT_FROM(0), EIGHT_FROM(8), EIGHT_FROM(16), EIGHT_FROM(24)
#if defined(__aarch64__)
#define REGISTER_MASK 0x1ffffffffull
static const uint8_t register_order[] = { FIRST_32, PC };
#else
#define REGISTER_MASK 0x11ffffffffull
static const uint8_t register_order[] = { FIRST_32, PC, UNWIND_LINK };
#endif
#endif

int perf_ring_open(struct perf_ring *ring, pid_t tid, uint32_t rate_hz)
{
	struct perf_event_attr attributes = perf_clock_attributes(rate_hz);

	attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
				 PERF_SAMPLE_STACK_USER;
	attributes.sample_regs_user = REGISTER_MASK;
	attributes.sample_stack_user = STACK_COPY_SIZE;
	attributes.comm = attributes.comm_exec = 1;
	attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC_RAW;
	ring->descriptor = perf_open(&attributes, tid);
	if (ring->descriptor < 0)
		return errno;

	if (ring_map(&ring->records, ring->descriptor, LARGEST_RING, SMALLEST_RING))
		return 0;
	close(ring->descriptor);
	return ENOMEM;
}

void perf_ring_release(struct perf_ring *ring)
{
	if (ring->records.page)
		close(ring->descriptor);
	ring_release(&ring->records);
}

static bool parse_sample(struct cursor record, struct perf_sample *sample)
{
	struct unwind_registers *registers = &sample->snapshot.registers;

	sample->raw_ns = cursor_unsigned(&record, 8);
	sample->cpu_ns = cursor_unsigned(&record, 8);
	if (cursor_unsigned(&record, 8) != PERF_SAMPLE_REGS_ABI_64)
		return false;
	sample->snapshot = (struct snapshot){ .registers.interrupted = true };
	for (size_t i = 0; i < COUNT_OF(register_order); i++) {
		unsigned number = register_order[i];
		*(number == PC ? &registers->pc : &registers->value[number]) =
			cursor_unsigned(&record, 8);
		registers->known |= number == PC ? 0 : UNWIND_BIT(number);
	}

	uint64_t room = cursor_unsigned(&record, 8);
	sample->snapshot.stack = cursor_bytes(&record, room);
	uint64_t used = room ? cursor_unsigned(&record, 8) : 0;
	sample->snapshot.stack_size = MIN(used, room);
	return !record.failed;
}

bool perf_ring_next(struct perf_ring *ring, struct perf_sample *sample)
{
	static uint8_t record[UINT16_MAX];
	struct perf_event_header header;

	for (size_t size; ring_next(&ring->records, &header, record, sizeof record, &size);) {
		ring->saw_exec |= header.type == PERF_RECORD_COMM &&
				  (header.misc & PERF_RECORD_MISC_COMM_EXEC);
		if (header.type == PERF_RECORD_SAMPLE && !ring->saw_exec &&
		    parse_sample(cursor_over(record, size), sample))
			return true;
	}
	return false;
}

uint64_t perf_ring_cpu_ns(const struct perf_ring *ring)
{
	uint64_t ns;

	return read(ring->descriptor, &ns, sizeof ns) == sizeof ns ? ns : 0;
}
