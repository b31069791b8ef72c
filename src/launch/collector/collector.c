#include "launch/collector/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/system_file.h"
#include "format/ticks.h"
#include "launch/collector/binaries.h"
#include "launch/collector/kernel_names.h"
#include "launch/collector/sampling.h"
#include "launch/collector/shared_sums.h"
#include "launch/collector/summing.h"
#include "launch/collector/thread_watch.h"
#include "launch/outside/outside.h"

/* Each round looks at the threads, unless there are very many. Some rounds also flush. */
#define ROUND_NS (NS_PER_SECOND / 10)
#define LONG_OVERSLEEP_NS (2 * NS_PER_SECOND)
enum {
	ROUNDS_PER_FLUSH = 5,
	BLOCKS_WATCHED_EVERY_ROUND = 100
};

enum pass {
	PASS_SEALED_ONLY,
	PASS_WATCH,
	PASS_FLUSH,
	PASS_LAST
};

struct collector {
	struct pool pool;
	struct hub settings; /* as it was made: the program could overwrite the shared one */
	const char *experiment;
	const struct place *place;
	uint64_t trace_budget;
	uint64_t next_round_ns, rounds, flushes;
	bool failure_was_told;
	struct summings summings;
	struct outside *outside;
	struct kernel_names kernel_names;
	struct stream_writer own;
	struct file_writer file;
};

struct error *collector_create(struct collector **out, uint32_t rate_hz,
			       struct error **rate_problem)
{
	struct collector *collector = *out = allocate(1, sizeof *collector);

	TRY(pool_create(&collector->pool));
	struct hub *hub = collector->pool.hub;
	hub->cookie = hash_mix(hash_mix(0, getpid()), clock_ns(CLOCK_REALTIME));
	hub->collector_pid = getpid();
	*rate_problem = sampling_choose(hub, rate_hz);
	collector->settings = *hub;
	return NULL;
}

struct error *collector_set_regions(struct collector *collector,
				    const struct region_options *options)
{
	collector->pool.hub->traces_regions = options->traces;
	collector->pool.hub->never_throttles = options->never_throttles;
	return options->filter.size ? pool_share_filter(&collector->pool, options->filter) : NULL;
}

void collector_release(struct collector **collector)
{
	if (*collector) {
		summings_release(&(*collector)->summings);
		kernel_names_release(&(*collector)->kernel_names);
		pool_release(&(*collector)->pool);
	}
	free(take(collector));
}

static uint64_t ticks_now(const struct collector *collector)
{
	return ticks_read(collector->settings.tick_source);
}

static void record_own(struct collector *collector, enum record_kind kind,
		       struct record_fields fields)
{
	stream_writer_add(&collector->own, kind, fields, NULL, 0);
}

/* The closest of a few pairs, since the process may lose its core between two readings. */
static void record_clocks(struct collector *collector)
{
	struct record_fields best = { 0 };
	uint64_t least_gap = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		uint64_t before = ticks_now(collector);
		uint64_t raw_ns = clock_ns(CLOCK_MONOTONIC_RAW), real_ns = clock_ns(CLOCK_REALTIME);
		uint64_t gap = ticks_now(collector) - before;
		if (gap < least_gap) {
			least_gap = gap;
			best = FIELDS(before + gap / 2, raw_ns, real_ns);
		}
	}
	record_own(collector, RECORD_CLOCK, best);
}

/* Said anew in a fresh block now and then, so that one damaged chunk does not cost it. */
static void introduce(struct collector *collector)
{
	const struct hub *settings = &collector->settings;
	const struct place *place = collector->place;
	struct utsname system = { 0 };
	scoped(free_pointer) char *boot = system_file_line("/proc/sys/kernel/random/boot_id");

	uname(&system);
	scoped(free_pointer) char *facts = text_format(
		"host=%s\nboot=%s\narch=%s\nkernel=%s\nclock=%s\ncores=%ld\nlaunch=%016" PRIx64
		"\n",
		system.nodename, *boot ? boot : system.nodename, system.machine, system.release,
		settings->tick_source == TICKS_TSC ? "tsc" : "raw", sysconf(_SC_NPROCESSORS_ONLN),
		place->launch);
	size_t size = strlen(facts);
	for (char *at = facts; (at = strchr(at, '\n'));)
		*at++ = '\0';

	stream_writer_end_block(&collector->own);
	stream_writer_add(&collector->own, RECORD_COLLECTOR,
			  FIELDS(settings->rate_hz, settings->sampler,
				 place->has_launcher ? place->rank + 1 : 0),
			  facts, size);
	record_clocks(collector);
}

void collector_begin(struct collector *collector, const struct claim *claim,
		     const struct place *place, uint64_t trace_budget)
{
	collector->experiment = claim->directory;
	collector->place = place;
	collector->trace_budget = trace_budget;
	collector->file.descriptor = claim->data_file;
	collector->file.collector = place->rank;
	collector->own.file = &collector->file;
	collector->next_round_ns = clock_ns(CLOCK_MONOTONIC) + ROUND_NS;
	introduce(collector);
}

void collector_count(struct collector *collector, const struct counter_group *group)
{
	struct hub *hub = collector->pool.hub;

	group_record(group, &collector->own);
	vector_each(counter, &group->counters)
		vector_each(term, &counter->terms)
			if (hub->sampler != SAMPLER_NONE && hub->term_count < SAMPLED_TERM_LIMIT)
				hub->terms[hub->term_count++] = term->attributes;
}

struct stream_writer *collector_stream(struct collector *collector)
{
	return &collector->own;
}

void collector_follow(struct collector *collector, pid_t program, bool is_bare)
{
	collector->outside = outside_new(&collector->settings, &collector->pool,
					 collector->experiment, &collector->own, program, is_bare);
}

struct handover collector_handover(const struct collector *collector)
{
	return (struct handover){ collector->pool.hub_id, collector->settings.cookie, getpid(),
				  ticks_now(collector) };
}

struct hub *collector_hub(const struct collector *collector)
{
	return collector->pool.hub;
}

const struct pool *collector_pool(const struct collector *collector)
{
	return &collector->pool;
}

void collector_note(struct collector *collector, const char *sentence)
{
	stream_writer_add(&collector->own, RECORD_NOTE, FIELDS(0), sentence, strlen(sentence));
}

void collector_note_hang(struct collector *collector, bool is_fatal, const char *verdict)
{
	stream_writer_add(&collector->own, RECORD_HANG, FIELDS(is_fatal), verdict,
			  MIN(strlen(verdict), RECORD_BLOB_LIMIT));
	/* The launcher may kill us as soon as another rank has ended. */
	stream_writer_flush(&collector->own);
	file_writer_flush(&collector->file);
}

/* A block can be decoded only from its start, so records seen before are passed over. */
static void keep_new_code(struct collector *collector, const struct block *block, size_t size)
{
	struct record_decoder decoder = { 0 };
	struct cursor cursor = cursor_over(block->bytes, size);
	struct record record;

	while (decode_record(&decoder, &cursor, &record)) {
		if (cursor.at <= block->bytes + block->progress.written)
			continue;
		if (record.kind == RECORD_MODULE)
			binaries_keep(collector->experiment, &record);
		else if (record.kind == RECORD_NAMED_PATH && record.field[2] == PATH_SYSTEM)
			kernel_names_want(&collector->kernel_names, record.field[3]);
	}
}

/* Returns false if the block must wait for an earlier one. */
static bool write_block(struct collector *collector, struct block *block, bool is_last)
{
	const struct block_slot *slot = block->slot;
	uint32_t written = block->progress.written;
	uint32_t committed = atomic_load_explicit(&block->slot->committed, memory_order_acquire);
	uint32_t size =
		committed > written && committed <= BLOCK_SIZE_BYTES ? committed - written : 0;
	struct chunk_header header = { .process = slot->process,
				       .thread = slot->thread,
				       .block = slot->sequence,
				       .offset = written,
				       .size = size };

	if (slot->summed && !summings_add(&collector->summings, &collector->file, slot,
					  cursor_over(block->bytes + written, size), is_last))
		return false;
	if (!slot->summed && size)
		file_writer_add(&collector->file, header, block->bytes + written);
	if (size && slot->names_code && !collector->file.failure)
		keep_new_code(collector, block, committed);
	block->progress.written += size;
	return true;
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
			record_own(collector, RECORD_PROCESS_GONE,
				   FIELDS(ticks_now(collector), slot->process));
	}
	return *verdict == GONE;
}

/* Sums are written whole each time, so ever more rarely: they lag by up to an eighth of the run. */
static void drain_sums(struct collector *collector, struct block *block, enum pass pass,
		       struct map *verdicts)
{
	bool finished = block->slot->state == BLOCK_SEALED ||
			(pass >= PASS_WATCH && writer_is_gone(collector, block->slot, verdicts));
	uint64_t period = UINT64_C(1) << (63 - __builtin_clzll(collector->flushes / 8 | 1));
	bool is_due = collector->flushes % period == 0 || collector->pool.hub->flush_wanted;

	if (finished || pass == PASS_LAST || (pass == PASS_FLUSH && is_due))
		shared_sums_record(&collector->own, block);
	if (finished)
		pool_free_block(block);
}

static bool drain_block(struct collector *collector, struct block *block, enum pass pass,
			struct map *verdicts)
{
	uint32_t state = atomic_load_explicit(&block->slot->state, memory_order_acquire);
	bool finished = state == BLOCK_SEALED;

	if (state >= BLOCK_OPEN && block->slot->holds_sums) {
		drain_sums(collector, block, pass, verdicts);
		return true;
	}
	if (state == BLOCK_OPEN && pass >= PASS_WATCH) {
		finished = writer_is_gone(collector, block->slot, verdicts);
		watch_thread(&collector->own, block, finished || pass == PASS_LAST);
	}
	if (!finished && (state != BLOCK_OPEN || pass < PASS_FLUSH))
		return true;
	if (!write_block(collector, block, finished))
		return false;
	if (finished)
		pool_free_block(block);
	return true;
}

static void drain(struct collector *collector, enum pass pass)
{
	scoped(map_release) struct map verdicts = { 0 };
	size_t waiting = SIZE_MAX, before;

	do {
		before = waiting;
		waiting = 0;
		vector_each(block, &collector->pool.blocks)
			waiting += !drain_block(collector, block, pass, &verdicts);
	} while (waiting && waiting < before);
	pool_replenish(&collector->pool);
	if (collector->file.size > collector->trace_budget)
		collector->pool.hub->budget_spent = true;
}

/* Returns the file's failure the first time that it is seen. */
static struct error *flush(struct collector *collector)
{
	stream_writer_flush(&collector->own);
	file_writer_flush(&collector->file);
	if (!collector->file.failure || collector->failure_was_told)
		return NULL;
	collector->failure_was_told = true;
	collector->pool.hub->closed = true;
	return error_new("stopped measuring, and the program runs on: cannot write to %s: %s",
			 collector->experiment, strerror(collector->file.failure));
}

static void note_suspension(struct collector *collector, uint64_t ns)
{
	scoped(free_pointer) char *sentence = text_format(
		"The job was suspended for about %.0f s, which shows as time off the CPU.",
		(double)ns / NS_PER_SECOND);

	collector_note(collector, sentence);
}

static enum pass await_pass(struct collector *collector, uint32_t seen)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t due_ns = MIN(collector->next_round_ns, outside_due_ns(collector->outside));

	uint64_t awake_by_ns = MAX(now, due_ns);

	if (now < due_ns) {
		hub_await(&collector->pool.hub->doorbell, seen, due_ns - now);
		now = clock_ns(CLOCK_MONOTONIC);
	}
	if (now < collector->next_round_ns)
		return PASS_SEALED_ONLY;
	if (now > awake_by_ns + LONG_OVERSLEEP_NS)
		note_suspension(collector, now - awake_by_ns);
	collector->next_round_ns = now + ROUND_NS;
	if (collector->rounds++ % ROUNDS_PER_FLUSH == 0)
		return PASS_FLUSH;
	return collector->pool.blocks.count <= BLOCKS_WATCHED_EVERY_ROUND ? PASS_WATCH
									  : PASS_SEALED_ONLY;
}

struct error *collector_serve(struct collector *collector, uint32_t seen)
{
	_Atomic uint32_t *flush_wanted = &collector->pool.hub->flush_wanted;
	bool is_awaited = *flush_wanted;
	enum pass pass = is_awaited ? PASS_FLUSH : await_pass(collector, seen);

	outside_serve(collector->outside);
	drain(collector, pass);
	if (pass != PASS_FLUSH)
		return NULL;
	outside_flush(collector->outside);
	collector->flushes++;
	if (powerof2(collector->flushes)) {
		introduce(collector);
		kernel_names_record(&collector->kernel_names, &collector->own);
	} else {
		record_clocks(collector);
	}

	struct error *err = flush(collector);
	if (is_awaited) {
		*flush_wanted = false;
		hub_wake(flush_wanted);
	}
	return err;
}

struct error *collector_end(struct collector *collector, int wait_status)
{
	uint64_t end_ticks = ticks_now(collector);

	if (collector->pool.hub->stopped_threads)
		collector_note(collector, "Some threads stopped recording early, because their "
					  "data could not be written fast enough.");
	if (collector->pool.hub->confined_threads)
		collector_note(collector,
			       "The program restricted its own system calls or clock. From then on "
			       "it was at most sampled from outside, with no MPI calls or waits.");
	collector->pool.hub->closed = true;
	if (collector->outside)
		outside_end(take(&collector->outside), child_cpu());
	drain(collector, PASS_LAST);
	kernel_names_record(&collector->kernel_names, &collector->own);
	introduce(collector);
	record_own(collector, RECORD_OUTCOME,
		   FIELDS(end_ticks, WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0,
			  WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0));
	struct error *err = flush(collector);
	binaries_keep_split_dwarf();
	return err;
}

uint32_t collector_process_count(const struct collector *collector)
{
	return collector->pool.hub->process_count;
}

uint64_t collector_bytes(const struct collector *collector)
{
	return collector->file.size;
}
