#include "launch/collector.h"

#include <errno.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/map.h"
#include "format/ticks.h"
#include "launch/binaries.h"
#include "launch/data_file.h"
#include "launch/sampling.h"
#include "launch/system_file.h"

#define FLUSH_INTERVAL_NS (NS_PER_SECOND / 2)

/* What the collector knows of a block; the program cannot reach this. */
struct block_progress {
	uint32_t written, searched; /* bytes in the file; bytes searched for modules */
};

struct segment {
	struct block_slot *slots;
	struct block_progress *progress;
};

struct collector {
	struct hub *hub;
	int hub_id;
	uint64_t cookie;
	enum tick_source tick_source;
	struct segment segments[SEGMENT_LIMIT];
	unsigned segment_count;
	const char *experiment;
	uint64_t next_flush_ns;
	bool failure_was_told;
	struct data_file file;
};

/* Marked for removal at once: Linux lets others attach until the last user has gone. */
static void *create_shared_memory(size_t size, int *id)
{
	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
	if (*id < 0)
		return NULL;

	void *memory = shmat(*id, NULL, 0);
	int failure = errno;
	shmctl(*id, IPC_RMID, NULL);
	errno = failure;
	return memory == (void *)-1 ? NULL : memory;
}

static bool add_segment(struct collector *collector)
{
	unsigned index = collector->segment_count;
	struct block_slot *slots =
		index < SEGMENT_LIMIT ? create_shared_memory(segment_size(index),
							     &collector->hub->segment_ids[index])
				      : NULL;

	if (!slots)
		return false;
	collector->segments[index] =
		(struct segment){ slots, allocate(segment_block_count(index),
						  sizeof(struct block_progress)) };
	collector->hub->segment_count = ++collector->segment_count;
	return true;
}

struct error *collector_create(struct collector **out, uint32_t rate_hz,
			       struct error **rate_problem)
{
	struct collector *collector = *out = allocate(1, sizeof *collector);

	collector->hub = create_shared_memory(sizeof *collector->hub, &collector->hub_id);
	if (!collector->hub || !add_segment(collector))
		return error_errno("cannot get System V shared memory (see 'ipcs -l')");
	collector->hub->cookie = collector->cookie =
		hash_mix(hash_mix(0, getpid()), clock_ns(CLOCK_REALTIME));
	collector->hub->collector_pid = getpid();
	*rate_problem = sampling_choose(collector->hub, rate_hz);
	collector->tick_source = collector->hub->tick_source;
	return NULL;
}

void collector_release(struct collector **collector)
{
	for (unsigned i = 0; *collector && i < (*collector)->segment_count; i++) {
		shmdt((*collector)->segments[i].slots);
		free((*collector)->segments[i].progress);
	}
	free(take(collector));
}

/* The closest of a few pairs, since the process may lose its core between two readings. */
static void record_clocks(struct collector *collector)
{
	struct record_fields best = { 0 };
	uint64_t least_gap = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		uint64_t before = ticks_read(collector->tick_source);
		uint64_t raw_ns = clock_ns(CLOCK_MONOTONIC_RAW), real_ns = clock_ns(CLOCK_REALTIME);
		uint64_t gap = ticks_read(collector->tick_source) - before;
		if (gap < least_gap) {
			least_gap = gap;
			best = FIELDS(before + gap / 2, raw_ns, real_ns);
		}
	}
	data_file_record(&collector->file, RECORD_CLOCK, best, NULL, 0);
}

void collector_begin(struct collector *collector, const char *experiment, int descriptor,
		     uint32_t launcher_rank_plus_1)
{
	struct utsname system = { 0 };
	scoped(free_pointer) char *boot = system_file_line("/proc/sys/kernel/random/boot_id");

	uname(&system);
	scoped(free_pointer) char *facts =
		text_format("host=%s\nboot=%s\narch=%s\nkernel=%s\nclock=%s\n", system.nodename,
			    *boot ? boot : system.nodename, system.machine, system.release,
			    collector->tick_source == TICKS_TSC ? "tsc" : "raw");
	size_t size = strlen(facts);
	for (char *at = facts; (at = strchr(at, '\n'));)
		*at++ = '\0';

	collector->experiment = experiment;
	collector->file.descriptor = descriptor;
	/* Soon, so that a short run which is killed with its collector has two clock readings. */
	collector->next_flush_ns = clock_ns(CLOCK_MONOTONIC) + FLUSH_INTERVAL_NS / 5;
	data_file_record(
		&collector->file, RECORD_COLLECTOR,
		FIELDS(collector->hub->rate_hz, collector->hub->sampler, launcher_rank_plus_1),
		facts, size);
	record_clocks(collector);
}

struct handover collector_handover(const struct collector *collector)
{
	return (struct handover){ collector->hub_id, collector->cookie, getpid(),
				  ticks_read(collector->tick_source) };
}

_Atomic uint32_t *collector_doorbell(const struct collector *collector)
{
	return &collector->hub->doorbell;
}

void collector_note(struct collector *collector, const char *sentence)
{
	data_file_record(&collector->file, RECORD_NOTE, FIELDS(0), sentence, strlen(sentence));
}

/* A block can be decoded only from its start, so records seen before are passed over. */
static void keep_new_binaries(const struct collector *collector, const uint8_t *block,
			      struct block_progress *progress)
{
	static struct record_decoder decoder;
	struct cursor cursor = cursor_over(block, progress->written);
	struct record record;

	memset(&decoder, 0, sizeof decoder);
	while (decode_record(&decoder, &cursor, &record))
		if (record.kind == RECORD_MODULE && cursor.at > block + progress->searched)
			binaries_keep(collector->experiment, &record);
	progress->searched = progress->written;
}

static void write_block(struct collector *collector, unsigned segment, size_t index)
{
	struct block_slot *slots = collector->segments[segment].slots, *slot = &slots[index];
	struct block_progress *progress = &collector->segments[segment].progress[index];
	const uint8_t *block = segment_block(slots, segment, index);
	uint32_t committed = atomic_load_explicit(&slot->committed, memory_order_acquire);

	if (committed <= progress->written || committed > BLOCK_SIZE_BYTES)
		return;
	struct chunk_header header = { .process = slot->process,
				       .thread = slot->thread,
				       .block = slot->sequence,
				       .offset = progress->written,
				       .size = committed - progress->written };
	data_file_add(&collector->file, header, block + progress->written);
	progress->written = committed;
	if (slot->names_modules && !collector->file.failure)
		keep_new_binaries(collector, block, progress);
}

/* `verdicts` remembers the answer for each process during one pass. */
static bool writer_is_gone(struct collector *collector, const struct block_slot *slot,
			   struct map *verdicts)
{
	enum {
		UNKNOWN,
		ALIVE,
		GONE
	};
	uint64_t *verdict = map_slot(verdicts, slot->process, 0);

	if (*verdict == UNKNOWN) {
		*verdict = slot->pid > 0 && kill(slot->pid, 0) && errno == ESRCH ? GONE : ALIVE;
		if (*verdict == GONE)
			data_file_record(&collector->file, RECORD_PROCESS_GONE,
					 FIELDS(ticks_read(collector->tick_source), slot->process),
					 NULL, 0);
	}
	return *verdict == GONE;
}

/* Writes and frees the sealed blocks and, if `everything`, writes what the open ones hold so far.
 */
static void drain(struct collector *collector, bool everything)
{
	scoped(map_release) struct map verdicts = { 0 };
	size_t total = 0, held = 0;

	for (unsigned segment = 0; segment < collector->segment_count; segment++) {
		for (size_t i = 0; i < segment_block_count(segment); i++, total++) {
			struct block_slot *slot = &collector->segments[segment].slots[i];
			uint32_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
			bool open = state == BLOCK_OPEN;
			bool finished =
				state == BLOCK_SEALED ||
				(open && everything && writer_is_gone(collector, slot, &verdicts));

			if (finished || (open && everything))
				write_block(collector, segment, i);
			if (finished) {
				collector->segments[segment].progress[i] =
					(struct block_progress){ 0 };
				atomic_store_explicit(&slot->state, BLOCK_FREE,
						      memory_order_release);
			}
			held += !finished && state != BLOCK_FREE;
		}
	}
	if (total - held < MAX(total / 3, 2 * SEALED_BLOCKS_PER_WAKEUP))
		add_segment(collector);
	hub_signal(&collector->hub->drains);
	if (everything) {
		record_clocks(collector);
		data_file_flush(&collector->file);
	}
}

static struct error *new_failure(struct collector *collector)
{
	if (!collector->file.failure || collector->failure_was_told)
		return NULL;
	collector->failure_was_told = true;
	collector->hub->closed = true;
	return error_new("stopped measuring, and the program runs on: cannot write to %s: %s",
			 collector->experiment, strerror(collector->file.failure));
}

struct error *collector_serve(struct collector *collector, uint32_t seen)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < collector->next_flush_ns) {
		hub_await(&collector->hub->doorbell, seen, collector->next_flush_ns - now);
		now = clock_ns(CLOCK_MONOTONIC);
	}
	bool flush_is_due = now >= collector->next_flush_ns;
	if (flush_is_due)
		collector->next_flush_ns = now + FLUSH_INTERVAL_NS;
	drain(collector, flush_is_due);
	return new_failure(collector);
}

struct error *collector_end(struct collector *collector, int wait_status)
{
	if (collector->hub->stopped_threads)
		collector_note(collector, "Some threads stopped recording early, because their "
					  "data could not be written fast enough.");
	collector->hub->closed = true;
	drain(collector, true);
	data_file_record(&collector->file, RECORD_OUTCOME,
			 FIELDS(ticks_read(collector->tick_source),
				WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0,
				WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0),
			 NULL, 0);
	data_file_flush(&collector->file);
	return new_failure(collector);
}

uint32_t collector_process_count(const struct collector *collector)
{
	return collector->hub->process_count;
}

uint64_t collector_bytes(const struct collector *collector)
{
	return collector->file.size;
}
