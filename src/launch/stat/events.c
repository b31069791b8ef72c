#include "launch/stat/events.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/system_file.h"
#include "format/launchers.h"
#include "format/perf_clock.h"
#include "host/probe.h"
#include "launch/ring.h"

enum {
	RING_PAGES = 16,      /* for over a thousand threads that end at once */
	ALL_RING_PAGES = 512, /* as much as is worth locking */
	CHEAP_SOURCE_COUNT = 64,
	SOURCE_LIMIT = 512,
	CORE_LIMIT = 8192,
	RECORD_SIZE_LIMIT = 128,
	ANY_CORE = -1,
	NO_TERM = TERM_LIMIT,
};

struct source {
	int event;
	uint32_t term; /* NO_TERM if it tells of forks and execs */
	struct ring ring;
	struct counter_reading reported;
};

struct tally_events {
	/* Not inherited. Were our events all the same as a child's, the kernel might swap them. */
	int anchor;
	VECTOR(struct perf_event_attr) terms;
	VECTOR(struct source) sources;
	struct history history;
	struct map processes;
	struct map attached;		   /* with METHOD_LATE: (pid and tid, term) -> event */
	VECTOR(struct happening) unranked; /* execs whose environment could not be read yet */
};

static const struct perf_event_attr nothing = { PERF_TYPE_SOFTWARE, sizeof nothing,
						PERF_COUNT_SW_DUMMY, .exclude_kernel = true,
						.exclude_hv = true };

/* Returns 0 or an errno. */
static int add_source(struct tally_events *events, struct perf_event_attr attributes, uint32_t term,
		      long core, size_t pages)
{
	attributes.size = sizeof attributes;
	attributes.disabled = attributes.inherit = attributes.enable_on_exec = true;
	attributes.inherit_stat = term != NO_TERM && pages;
	attributes.use_clockid = attributes.sample_id_all = attributes.watermark = true;
	attributes.clockid = CLOCK_MONOTONIC_RAW;
	attributes.sample_type = PERF_SAMPLE_TIME;
	attributes.wakeup_watermark = events->history.method == METHOD_LATE ? 1 : getpagesize() / 4;

	struct source source = { (int)syscall(SYS_perf_event_open, &attributes, 0L, core, -1L,
					      PERF_FLAG_FD_CLOEXEC),
				 term };
	if (source.event < 0)
		return errno;
	bool mapped = ring_map(&source.ring, source.event, pages * getpagesize(), getpagesize());
	if (mapped) {
		fcntl(source.event, F_SETOWN, getpid());
		fcntl(source.event, F_SETSIG, SIGCHLD);
		fcntl(source.event, F_SETFL, O_ASYNC);
	}
	vector_push(&events->sources, source);
	return mapped || !pages ? 0 : ENOMEM;
}

static void close_sources(struct tally_events *events)
{
	vector_each(source, &events->sources) {
		ring_release(&source->ring);
		close(source->event);
	}
	vector_release(&events->sources);
}

/* The kernel gives an inherited event a ring only if it is bound to one core. */
static bool add_on_each_core(struct tally_events *events, uint32_t term, long cores, size_t pages)
{
	size_t before = events->sources.count;

	for (long core = 0; core < cores; core++) {
		int failure = add_source(events, events->terms.items[term], term, core, pages);
		/* The core may be off, or of another type than the event is for. */
		if (failure && failure != ENODEV && failure != ENOENT)
			return false;
	}
	return events->sources.count > before;
}

/* Many kernels from 5.13 to 6.18 do not. The variable lets tests take the way that those must. */
static bool reports_endings(struct ring *ring)
{
	struct perf_event_header header = { 0 };
	size_t size;

	if (getenv("TARRY_TEST_OLD_KERNEL"))
		return false;
	pid_t child =
		vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it only exits */
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
	return ring_next(ring, &header, &size, 0, &size) && header.type == PERF_RECORD_READ;
}

/* An event that never waits for a turn, which tells how long a thread ran (see census.c). */
static void add_timekeeper(struct tally_events *events)
{
	struct perf_event_attr timekeeper = nothing;

	vector_each(term, &events->terms)
		if (!term_is_hardware(term))
			return;
	timekeeper.read_format = COUNTER_READ_FORMAT;
	vector_push(&events->terms, timekeeper);
}

static bool add_on_all_cores(struct tally_events *events, bool wants_parts)
{
	long cores = sysconf(_SC_NPROCESSORS_CONF);
	size_t count = cores * events->terms.count, pages = RING_PAGES;

	if (count > (wants_parts ? SOURCE_LIMIT : CHEAP_SOURCE_COUNT))
		return false;
	while (pages > 1 && pages * count > ALL_RING_PAGES)
		pages /= 2;
	for (uint32_t term = 0; term < events->terms.count; term++)
		if (!add_on_each_core(events, term, cores, pages) ||
		    (!term && !reports_endings(&events->sources.items->ring)))
			return false;
	return true;
}

static bool open_exactly(struct tally_events *events, bool wants_parts)
{
	add_timekeeper(events);
	if (add_on_all_cores(events, wants_parts))
		return true;
	close_sources(events);
	events->terms.count = events->history.term_count;
	return false;
}

static struct error *open_whole(struct tally_events *events, const counter_list *counters)
{
	uint32_t index = 0;

	vector_each(counter, counters)
		vector_each(term, &counter->terms) {
			int failure = add_source(events, term->attributes, index++, ANY_CORE, 0);
			scoped(free_pointer) char *cause =
				failure ? probe_explain(&term->attributes, failure) : NULL;
			if (cause)
				return error_new("cannot count %s: %s", counter->name, cause);
		}
	return NULL;
}

static void watch_tasks(struct tally_events *events)
{
	struct perf_event_attr dummy = nothing;
	cpu_set_t cores[CORE_LIMIT / CPU_SETSIZE] = { 0 };

	dummy.task = dummy.comm = dummy.comm_exec = true;
	sched_getaffinity(0, sizeof cores, cores);
	size_t pages =
		CPU_COUNT_S(sizeof cores, cores) * RING_PAGES > ALL_RING_PAGES ? 2 : RING_PAGES;
	for (long core = 0; core < CORE_LIMIT; core++)
		if (CPU_ISSET_S(core, sizeof cores, cores))
			add_source(events, dummy, NO_TERM, core, pages);
}

struct error *events_open(struct tally_events **out, const counter_list *counters, bool wants_parts)
{
	struct tally_events *events = *out = allocate(1, sizeof *events);
	struct history *history = &events->history;

	vector_each(counter, counters)
		vector_each(term, &counter->terms)
			vector_push(&events->terms, term->attributes);
	events->anchor = perf_open(&nothing, 0);
	history->term_count = events->terms.count;
	if (!open_exactly(events, wants_parts))
		history->method = wants_parts ? METHOD_LATE : METHOD_WHOLE;
	if (history->method == METHOD_WHOLE)
		TRY(open_whole(events, counters));
	watch_tasks(events);
	history->begin_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	return NULL;
}

void events_release(struct tally_events **events)
{
	if (!*events)
		return;
	close_sources(*events);
	descriptor_release(&(*events)->anchor);
	vector_release(&(*events)->terms);
	vector_release(&(*events)->history.happenings);
	vector_release(&(*events)->unranked);
	map_release(&(*events)->processes);
	map_release(&(*events)->attached);
	free(take(events));
}

static void add_counts(struct tally_events *events, struct happening news, uint32_t term,
		       struct counter_reading reading)
{
	news.kind = TASK_COUNTED;
	news.term = term;
	news.reading = reading;
	news.takes_turns = term_is_hardware(&events->terms.items[term]);
	vector_push(&events->history.happenings, news);
}

static struct counter_reading read_event(int event)
{
	struct counter_reading reading;
	return read(event, &reading, sizeof reading) > 0 ? reading : (struct counter_reading){ 0 };
}

static void attach(struct tally_events *events, uint32_t pid, uint32_t tid)
{
	for (uint32_t term = 0; term < events->terms.count; term++) {
		if (map_find(&events->attached, map_pair(pid, tid), term))
			continue;
		int event = perf_open(&events->terms.items[term], (pid_t)tid);
		if (event >= 0)
			*map_slot(&events->attached, map_pair(pid, tid), term) = event;
		else if (!term)
			events->history.missed_threads++;
	}
}

static void detach(struct tally_events *events, struct happening news)
{
	for (uint32_t term = 0; term < events->terms.count; term++) {
		const uint64_t *event =
			map_find(&events->attached, map_pair(news.pid, news.tid), term);
		if (!event)
			continue;
		add_counts(events, news, term, read_event((int)*event));
		close((int)*event);
		map_remove(&events->attached, map_pair(news.pid, news.tid), term);
	}
}

void events_follow(struct tally_events *events, pid_t program)
{
	struct rlimit limit;

	events->history.program = program;
	map_slot(&events->processes, program, 0);
	if (events->history.method != METHOD_LATE)
		return;
	attach(events, program, program);
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static const byte_vector *environment_in_hand;

static char *value_in_hand(const char *name)
{
	char *entry = environment_in_hand->items, *end = entry + environment_in_hand->count;
	size_t length = strlen(name);

	for (; entry < end; entry += strlen(entry) + 1)
		if (strncmp(entry, name, length) == 0 && entry[length] == '=')
			return entry + length + 1;
	return NULL;
}

/* Returns false if the exec has not got as far as the environment. */
static bool find_rank(struct tally_events *events, struct happening exec)
{
	scoped(vector_release) byte_vector environment =
		system_file_read("/proc/%u/environ", exec.pid);

	environment_in_hand = &environment;
	const struct launcher *launcher = launcher_detect(value_in_hand);
	if (launcher) {
		exec.kind = TASK_RANKED;
		exec.rank = strtoul(value_in_hand(launcher->rank), NULL, 10);
		vector_push(&events->history.happenings, exec);
	}
	environment_in_hand = NULL;
	return environment.count || kill((pid_t)exec.pid, 0) ||
	       clock_ns(CLOCK_MONOTONIC_RAW) > exec.raw_ns + NS_PER_SECOND;
}

static void take_record(struct tally_events *events, struct source *source,
			struct perf_event_header header, const uint8_t *body, size_t size)
{
	struct cursor cursor = cursor_over(body, size);
	struct happening news = { .pid = cursor_unsigned(&cursor, 4) };
	uint32_t second = cursor_unsigned(&cursor, 4);

	news.tid = second;
	memcpy(&news.raw_ns, body + size - sizeof news.raw_ns, sizeof news.raw_ns);
	if (header.type == PERF_RECORD_READ) {
		memcpy(&news.reading, cursor.at, sizeof news.reading);
		reading_add(&source->reported, news.reading);
		add_counts(events, news, source->term, news.reading);
	} else if (header.type == PERF_RECORD_EXIT) {
		news.tid = cursor_unsigned(&cursor, 4);
		detach(events, news);
	} else if (header.type == PERF_RECORD_FORK) {
		news.parent = second;
		news.tid = cursor_unsigned(&cursor, 4);
		if (events->history.method == METHOD_LATE)
			attach(events, news.pid, news.tid);
		if (news.pid == news.tid)
			*map_slot(&events->processes, news.pid, 0) = news.raw_ns;
		vector_push(&events->history.happenings, news);
	} else if (header.type == PERF_RECORD_COMM) {
		news.kind = TASK_NAMED;
		memcpy(news.name, cursor.at,
		       strnlen((const char *)cursor.at, sizeof news.name - 1));
		if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
			vector_push(&events->unranked, news);
		vector_push(&events->history.happenings, news);
	}
}

static void drain_rings(struct tally_events *events)
{
	uint8_t body[RECORD_SIZE_LIMIT] = { 0 };
	struct perf_event_header header;

	vector_each(source, &events->sources)
		for (size_t size; ring_next(&source->ring, &header, body, sizeof body, &size);)
			if (size >= 2 * sizeof(uint64_t))
				take_record(events, source, header, body, size);
}

void events_drain(struct tally_events *events)
{
	size_t kept = 0;

	drain_rings(events);
	vector_each(exec, &events->unranked)
		if (!find_rank(events, *exec))
			events->unranked.items[kept++] = *exec;
	events->unranked.count = kept;
}

struct map *events_processes(struct tally_events *events)
{
	return &events->processes;
}

struct history *events_end(struct tally_events *events)
{
	struct history *history = &events->history;
	uint32_t owner = history->method == METHOD_WHOLE ? history->program : 0;
	scoped(free_pointer) struct counter_reading *totals =
		allocate(events->sources.count, sizeof *totals);
	scoped(vector_release) VECTOR(uint64_t) running = { 0 };

	/* Read first, so that a thread which ends meanwhile is not counted twice. */
	vector_each(source, &events->sources)
		if (source->term != NO_TERM)
			totals[source - events->sources.items] = read_event(source->event);
	drain_rings(events);

	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	vector_each(source, &events->sources)
		if (source->term != NO_TERM)
			add_counts(events, (struct happening){ now_ns, .pid = owner, owner },
				   source->term,
				   reading_since(totals[source - events->sources.items],
						 source->reported));
	for (size_t i = 0; i < events->attached.capacity; i++)
		if (events->attached.entries[i].first != MAP_VACANT)
			vector_push(&running, events->attached.entries[i].first);
	vector_each(ids, &running)
		detach(events, (struct happening){ now_ns, .pid = *ids >> 32, (uint32_t)*ids });
	return history;
}
