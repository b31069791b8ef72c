#include "launch/stat/usage.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process_status.h"
#include "base/system_file.h"

/* The points thin out as the run gets longer, and looking takes at most a hundredth of the time. */
#define SHORTEST_STEP_NS (NS_PER_SECOND / 100)
#define LONGEST_STEP_NS NS_PER_SECOND
enum {
	STEPS_PER_AGE = 20,
	REST_FACTOR = 100,
	KIB = 1024
};

static uint64_t number_after(const byte_vector *text, const char *label)
{
	const char *found = strstr(text->items, label);
	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The kernel adds a child's I/O to its parent's process, but to none of that one's threads. */
static void read_io_of_children(uint64_t *amounts)
{
	scoped(vector_release) byte_vector all = system_file_read("/proc/self/io");
	scoped(vector_release) byte_vector own = system_file_read("/proc/thread-self/io");

	amounts[RESOURCE_BYTES_READ] =
		number_after(&all, "rchar:") + all.count - number_after(&own, "rchar:");
	amounts[RESOURCE_BYTES_WRITTEN] =
		number_after(&all, "wchar:") - number_after(&own, "wchar:");
}

void usage_start(struct usage *usage, struct stream_writer *stream)
{
	*usage = (struct usage){ stream, clock_ns(CLOCK_MONOTONIC) };
	usage->due_ns = usage->start_ns + SHORTEST_STEP_NS;
	read_io_of_children(usage->earlier_io);
}

static void add_switches(struct usage *usage, uint64_t pid)
{
	static const char *const labels[] = { [RESOURCE_SLEEPS] = "\nvoluntary_ctxt_switches:",
					      [RESOURCE_PREEMPTIONS] =
						      "\nnonvoluntary_ctxt_switches:" };
	scoped(free_pointer) char *path = text_format("/proc/%d/task", (int)pid);
	scoped(listing_release) DIR *listing = opendir(path);

	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		if (entry->d_name[0] == '.')
			continue;
		scoped(vector_release) byte_vector status =
			system_file_read("%s/%s/status", path, entry->d_name);
		for (enum resource kind = RESOURCE_SLEEPS; kind <= RESOURCE_PREEMPTIONS; kind++) {
			uint64_t *before =
				map_slot(&usage->switches, strtoul(entry->d_name, NULL, 10), kind);
			uint64_t now = MAX(number_after(&status, labels[kind]), *before);
			usage->switch_sums[kind] += now - *before;
			*before = now;
		}
	}
}

/* With the children that it has waited for. Returns false if it has gone. */
static bool add_process(struct usage *usage, uint64_t pid, uint64_t *amounts)
{
	struct process_status status;
	const uint64_t *field = status.field, tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	if (!process_status_read(&status, (pid_t)pid) || status.state == 'X')
		return false;

	scoped(vector_release) byte_vector io = system_file_read("/proc/%d/io", (int)pid);
	amounts[RESOURCE_MEMORY] += field[STATUS_RESIDENT_PAGES] * getpagesize();
	amounts[RESOURCE_USER_TIME] +=
		(field[STATUS_USER_TICKS] + field[STATUS_CHILDREN_USER_TICKS]) * tick_ns;
	amounts[RESOURCE_SYSTEM_TIME] +=
		(field[STATUS_SYSTEM_TICKS] + field[STATUS_CHILDREN_SYSTEM_TICKS]) * tick_ns;
	amounts[RESOURCE_MINOR_FAULTS] +=
		field[STATUS_MINOR_FAULTS] + field[STATUS_MINOR_FAULTS + 1];
	amounts[RESOURCE_MAJOR_FAULTS] +=
		field[STATUS_MAJOR_FAULTS] + field[STATUS_MAJOR_FAULTS + 1];
	amounts[RESOURCE_BYTES_READ] += number_after(&io, "rchar:");
	amounts[RESOURCE_BYTES_WRITTEN] += number_after(&io, "wchar:");
	add_switches(usage, pid);
	return true;
}

static void record_point(struct usage *usage, const uint64_t *amounts)
{
	uint64_t age_ns = clock_ns(CLOCK_MONOTONIC) - usage->start_ns;

	for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++) {
		usage->recorded[kind] = amounts[kind];
		stream_writer_add(usage->stream, RECORD_RESOURCE,
				  FIELDS(kind, age_ns, amounts[kind]), NULL, 0);
	}
}

static int compare_beginnings(const void *left, const void *right)
{
	const struct map_entry *a = left, *b = right;
	return COMPARE(a->value, b->value);
}

/* Parents come first: a child that is waited for meanwhile would otherwise count in both. */
static void look(struct usage *usage, struct map *processes)
{
	uint64_t amounts[RESOURCE_COUNT] = { 0 };
	scoped(vector_release) VECTOR(struct map_entry) by_age = { 0 };

	for (size_t i = 0; i < processes->capacity; i++)
		if (processes->entries[i].first != MAP_VACANT)
			vector_push(&by_age, processes->entries[i]);
	vector_sort(&by_age, compare_beginnings);
	vector_each(process, &by_age)
		if (!add_process(usage, process->first, amounts))
			map_remove(processes, process->first, 0);
	amounts[RESOURCE_PEAK_MEMORY] = amounts[RESOURCE_MEMORY];
	for (enum resource kind = RESOURCE_PEAK_MEMORY; kind < RESOURCE_COUNT; kind++)
		amounts[kind] =
			MAX(amounts[kind] + usage->switch_sums[kind], usage->recorded[kind]);
	record_point(usage, amounts);
}

uint64_t usage_follow(struct usage *usage, struct map *processes)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (now_ns >= usage->due_ns) {
		uint64_t step_ns = (now_ns - usage->start_ns) / STEPS_PER_AGE;
		look(usage, processes);
		step_ns = MIN(MAX(step_ns, SHORTEST_STEP_NS), LONGEST_STEP_NS);
		usage->due_ns =
			now_ns +
			MAX(step_ns, REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns));
	}
	/* New processes must be asked for their rank while they live. */
	return MIN(usage->due_ns - now_ns, 2 * SHORTEST_STEP_NS);
}

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

static uint64_t cpu_ns_in(const uint64_t *amounts)
{
	return amounts[RESOURCE_USER_TIME] + amounts[RESOURCE_SYSTEM_TIME];
}

void usage_end(struct usage *usage, const struct rusage *totals)
{
	uint64_t amounts[RESOURCE_COUNT] = {
		[RESOURCE_PEAK_MEMORY] = MAX((uint64_t)totals->ru_maxrss * KIB,
					     usage->recorded[RESOURCE_PEAK_MEMORY]),
		[RESOURCE_USER_TIME] = timeval_ns(totals->ru_utime),
		[RESOURCE_SYSTEM_TIME] = timeval_ns(totals->ru_stime),
		[RESOURCE_MINOR_FAULTS] = totals->ru_minflt,
		[RESOURCE_MAJOR_FAULTS] = totals->ru_majflt,
		[RESOURCE_SLEEPS] = totals->ru_nvcsw,
		[RESOURCE_PREEMPTIONS] = totals->ru_nivcsw,
	};

	read_io_of_children(amounts);
	for (enum resource kind = RESOURCE_BYTES_READ; kind <= RESOURCE_BYTES_WRITTEN; kind++)
		amounts[kind] -= MIN(usage->earlier_io[kind], amounts[kind]);
	/* The totals lack the processes that nobody waited for. Only the times' sum is exact. */
	bool lacks_time = cpu_ns_in(amounts) < cpu_ns_in(usage->recorded);
	for (enum resource kind = lacks_time ? RESOURCE_USER_TIME : RESOURCE_MINOR_FAULTS;
	     kind < RESOURCE_COUNT; kind++)
		amounts[kind] = MAX(amounts[kind], usage->recorded[kind]);
	record_point(usage, amounts);
}

void usage_release(struct usage *usage)
{
	map_release(&usage->switches);
}
