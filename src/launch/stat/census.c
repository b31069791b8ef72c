#include "launch/stat/census.h"

#include <string.h>

#include "format/launchers.h"
#include "format/ticks.h"

#define UNACCOUNTED "<unfinished>"

/* Events are read one after another, so this part of a thread's time is no missed turn. */
#define READING_SKEW 0.001

struct task_count {
	struct counter_reading reading;
	bool has_all_turns;
};

struct task {
	uint32_t pid, tid, parent;
	uint32_t rank_plus_1;
	size_t leader; /* the index of its process's first thread */
	size_t index;
	uint64_t begin_ns, end_ns;
	char name[TASK_NAME_SIZE];
	struct task_count *counts; /* by term, with the timekeeper; NULL until it has ended */
};

struct census {
	const struct history *history;
	VECTOR(struct task) tasks;
	struct map latest; /* (tid, 0) -> index, plus 1 */
};

static void census_release(struct census *census)
{
	vector_each(task, &census->tasks)
		free(task->counts);
	vector_release(&census->tasks);
	map_release(&census->latest);
}

static struct task *find_task(const struct census *census, uint32_t tid)
{
	const uint64_t *slot = map_find(&census->latest, tid, 0);
	return slot ? &census->tasks.items[*slot - 1] : NULL;
}

static struct task *add_task(struct census *census, uint32_t pid, uint32_t tid, uint32_t parent,
			     uint64_t begin_ns)
{
	const struct task *model = find_task(census, pid == tid ? parent : pid);
	struct task task = {
		pid,	 tid, parent, .leader = census->tasks.count, .index = census->tasks.count,
		begin_ns
	};

	if (!pid) {
		strcpy(task.name, UNACCOUNTED);
	} else if (model) {
		memcpy(task.name, model->name, sizeof task.name);
		task.rank_plus_1 = model->rank_plus_1;
		task.leader = pid == tid ? task.leader : model->leader;
	}
	vector_push(&census->tasks, task);
	*map_slot(&census->latest, tid, 0) = census->tasks.count;
	return &census->tasks.items[task.index];
}

/* A thread whose start was not seen began with its exec, or else is as old as the run. */
static struct task *task_of(struct census *census, const struct happening *news)
{
	uint64_t begin_ns = news->kind == TASK_NAMED ? news->raw_ns : census->history->begin_ns;

	if (!find_task(census, news->pid))
		add_task(census, news->pid, news->pid, 0, begin_ns);
	struct task *task = find_task(census, news->tid);
	return task ? task : add_task(census, news->pid, news->tid, 0, begin_ns);
}

static void take_news(struct census *census, const struct happening *news)
{
	if (news->kind == TASK_FORKED) {
		add_task(census, news->pid, news->tid, news->parent, news->raw_ns);
		return;
	}
	/* Our own helpers inherit the events too, but never start them. */
	if (news->kind == TASK_COUNTED && !news->reading.enabled_ns)
		return;

	struct task *task = task_of(census, news);
	if (news->kind == TASK_NAMED) {
		memcpy(task->name, news->name, sizeof task->name);
	} else if (news->kind == TASK_RANKED) {
		task->rank_plus_1 = news->rank + 1;
	} else {
		if (!task->counts)
			task->counts =
				allocate(census->history->term_count + 1, sizeof *task->counts);
		reading_add(&task->counts[news->term].reading, news->reading);
		task->counts[news->term].has_all_turns = !news->takes_turns;
		task->end_ns = news->raw_ns;
	}
}

static int compare_happenings(const void *left, const void *right)
{
	const struct happening *a = left, *b = right;
	return a->raw_ns != b->raw_ns ? COMPARE(a->raw_ns, b->raw_ns) : COMPARE(a->kind, b->kind);
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;
	return a->leader != b->leader ? COMPARE(a->leader, b->leader) : COMPARE(a->index, b->index);
}

static void add_text(struct stream_writer *stream, enum record_kind kind,
		     struct record_fields fields, const char *text)
{
	stream_writer_add(stream, kind, fields, text, strlen(text));
}

/*
 * Of an event that is bound to a core, only the time that it ran can be trusted. The time that it
 * was enabled strays between threads, whenever the kernel switches by swapping their events.
 */
static uint64_t cpu_ns_of(const struct task *task, const struct history *history)
{
	uint64_t ns = 0;

	for (size_t term = 0; term <= history->term_count; term++) {
		struct counter_reading read = task->counts[term].reading;
		ns = MAX(ns, history->method == METHOD_EXACT ? read.running_ns : read.enabled_ns);
	}
	return ns;
}

static void record_count(struct stream_writer *stream, size_t term, struct task_count count,
			 uint64_t enabled_ns)
{
	uint64_t missed_ns = enabled_ns - MIN(count.reading.running_ns, enabled_ns);

	if (count.has_all_turns || (double)missed_ns < READING_SKEW * (double)enabled_ns)
		missed_ns = 0;
	stream_writer_add(stream, RECORD_COUNTS,
			  FIELDS(1, term, count.reading.count, enabled_ns, missed_ns), NULL, 0);
}

static void record_task(struct stream_writer *stream, const struct task *task,
			const struct task *leader, const struct history *history)
{
	uint64_t cpu_ns = cpu_ns_of(task, history), begin = task->begin_ns / NS_PER_RAW_TICK;
	uint64_t end = MAX(task->end_ns / NS_PER_RAW_TICK, begin);

	add_text(stream, RECORD_THREAD_BEGIN, FIELDS(begin, task->tid, THREAD_HOST), task->name);
	if (!stream->thread)
		add_text(stream, RECORD_PROCESS,
			 FIELDS(leader->pid, leader->parent, PROCESS_FORKED, leader->rank_plus_1),
			 leader->name);
	add_text(stream, RECORD_NAMED_PATH, FIELDS(1, 0, PATH_UNSEEN), WHOLE_THREAD);
	for (size_t term = 0; term < history->term_count; term++)
		record_count(stream, term, task->counts[term],
			     history->method == METHOD_EXACT
				     ? cpu_ns
				     : task->counts[term].reading.enabled_ns);
	stream_writer_add(stream, RECORD_SAMPLE, FIELDS(end, 1, cpu_ns / 1000), NULL, 0);
	stream_writer_add(stream, RECORD_THREAD_END, FIELDS(end, 0, THREAD_RETURNED), NULL, 0);
	stream_writer_flush(stream);
}

static void note_lateness(const struct history *history, struct stream_writer *own)
{
	add_text(own, RECORD_NOTE, FIELDS(0),
		 "Each thread was counted from a moment after its start, as this kernel does not "
		 "report threads as they end, or has too many cores for that.");
	if (history->missed_threads)
		add_text(own, RECORD_NOTE, FIELDS(0), "Some threads were too short to be counted.");
}

void census_record(struct history *history, struct stream_writer *own)
{
	scoped(census_release) struct census census = { history };
	scoped(free_pointer) struct stream_writer *stream = allocate(1, sizeof *stream);
	const struct task *leader = NULL;
	uint32_t process = 0, thread = 0;

	if (history->method == METHOD_LATE)
		note_lateness(history, own);
	vector_sort(&history->happenings, compare_happenings);
	vector_each(news, &history->happenings)
		take_news(&census, news);
	vector_sort(&census.tasks, compare_tasks);
	vector_each(task, &census.tasks) {
		if (!leader || task->leader != leader->leader) {
			leader = task;
			thread = 0;
		}
		if (!task->counts || launcher_is_program(leader->name))
			continue;
		if (!task->pid)
			add_text(own, RECORD_NOTE, FIELDS(0),
				 "Some threads had not ended, or their reports were lost; their "
				 "counts are summed as the process " UNACCOUNTED ".");
		process += !thread;
		memset(stream, 0, offsetof(struct stream_writer, block));
		stream->file = own->file;
		stream->process = process;
		stream->thread = thread++;
		record_task(stream, task, leader, history);
	}
}
