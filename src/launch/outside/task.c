#include "launch/outside/task.h"

#include <string.h>

#include "base/system_file.h"
#include "launch/inspect/family.h"

enum {
	FRAME_LIMIT = 4096, /* more than fit into a copy of the stack */
};

static const char before_sampling[] = "<before sampling began>";
static const char not_sampled[] = "<thread not sampled>";

bool task_times_read(pid_t pid, pid_t tid, struct task_times *times)
{
	scoped(vector_release) byte_vector text =
		system_file_read("/proc/%d/task/%d/schedstat", pid, tid);
	char *rest;

	if (!text.count)
		return false;
	times->cpu_ns = strtoull(text.items, &rest, 10);
	times->queued_ns = strtoull(rest, NULL, 10);
	return true;
}

/* Gives a path its id, and returns true if it is new. */
static bool intern_path(struct task *task, uint32_t *path, uint32_t module, uint64_t address)
{
	uint64_t *id = map_slot(&task->paths, map_pair(*path, module), address);
	bool is_new = !*id;

	*path = *id = is_new ? task->paths.count : *id;
	return is_new;
}

static uint32_t path_of_name(struct task *task, const char *name, enum path_role role)
{
	uint32_t path = 0;

	if (intern_path(task, &path, UINT32_MAX, hash_bytes(0, name, strlen(name))))
		stream_writer_add(&task->stream, RECORD_NAMED_PATH, FIELDS(path, 0, role), name,
				  strlen(name));
	return path;
}

static uint32_t extend_path(struct task *task, uint32_t parent, uintptr_t address)
{
	struct code_file *file = address_space_find(task->space, address);
	uint32_t path = parent, module = file ? file->id : 0;

	if (file && !file->is_announced) {
		file->is_announced = true;
		code_file_announce(file, &task->stream, task->experiment);
	}
	address -= file ? file->module.bias : 0;
	if (intern_path(task, &path, module, address))
		stream_writer_add(&task->stream, RECORD_PATH, FIELDS(path, parent, module, address),
				  NULL, 0);
	return path;
}

static uint32_t path_of_sample(struct task *task, const struct perf_sample *sample)
{
	static uintptr_t frames[FRAME_LIMIT];
	struct unwind_walk walk = { .frames = frames, .capacity = FRAME_LIMIT };
	enum unwind_end end = address_space_unwind(task->space, &sample->snapshot, &walk);
	uint32_t path = 0;

	if (end != UNWIND_COMPLETE) {
		/* The kernel also stops copying at a page that was never touched. */
		bool ran_out = end == UNWIND_BAD_STACK;
		scoped(free_pointer) char *name =
			text_format("<unwind failed: %s>",
				    ran_out ? "stack too large to copy" : unwind_end_text(end));
		path = path_of_name(task, name, PATH_BROKEN_STACK);
	} else if (walk.guessed) {
		path = path_of_name(task, "<guessed stack>", PATH_GUESSED_STACK);
	}
	while (walk.count)
		path = extend_path(task, path, frames[--walk.count]);
	return path;
}

/* The microseconds by which a total exceeds what has been recorded of it, and now is. */
static uint64_t settle(uint64_t *recorded_us, uint64_t total_ns)
{
	uint64_t us = total_ns / 1000 - MIN(*recorded_us, total_ns / 1000);

	*recorded_us += us;
	return us;
}

void task_record_unseen(struct task *task, const char *name, uint64_t cpu_ns, uint64_t ticks)
{
	uint64_t us = settle(&task->recorded_cpu_us, cpu_ns);

	if (us)
		stream_writer_add(&task->stream, RECORD_SAMPLE,
				  FIELDS(ticks, path_of_name(task, name, PATH_UNSEEN), us), NULL,
				  0);
}

void task_begin(struct task *task)
{
	task->times = task->first;
	task->latest = task->begun;
	task->stream.history.ticks = task->begun.ticks;
	stream_writer_add(&task->stream, RECORD_THREAD_BEGIN,
			  FIELDS(task->begun.ticks, task->tid, THREAD_HOST), NULL, 0);
}

uint64_t task_cpu_ns(const struct task *task)
{
	return task->ring.records.page ? task->ring_base_ns + perf_ring_cpu_ns(&task->ring)
				       : task->times.cpu_ns - task->first.cpu_ns;
}

int task_sample(struct task *task, uint32_t rate_hz, struct moment now)
{
	task_times_read(task->space->pid, task->tid, &task->times);
	task->ring_base_ns = task_cpu_ns(task);

	int refusal = perf_ring_open(&task->ring, task->tid, rate_hz);
	task_record_unseen(task, refusal ? not_sampled : before_sampling, task->ring_base_ns,
			   now.ticks);
	task->latest = now;
	address_space_refresh(task->space);
	return refusal;
}

uint64_t ticks_between(struct moment from, struct moment to, uint64_t raw_ns)
{
	if (raw_ns >= to.raw_ns || raw_ns <= from.raw_ns)
		return raw_ns >= to.raw_ns ? to.ticks : from.ticks;
	return from.ticks + (unsigned __int128)(to.ticks - from.ticks) * (raw_ns - from.raw_ns) /
				    (to.raw_ns - from.raw_ns);
}

static void record_samples(struct task *task, struct moment now)
{
	struct perf_sample sample;

	/* The bound is for a thread that fills the ring as fast as it is read. */
	for (int i = 0; i < 2 * PERF_RING_SAMPLES && perf_ring_next(&task->ring, &sample); i++) {
		address_space_refresh(task->space);
		uint32_t path = path_of_sample(task, &sample);
		uint64_t us = settle(&task->recorded_cpu_us, task->ring_base_ns + sample.cpu_ns);
		stream_writer_add(&task->stream, RECORD_SAMPLE,
				  FIELDS(ticks_between(task->latest, now, sample.raw_ns), path, us),
				  NULL, 0);
	}
}

static bool is_asleep(const struct task *task)
{
	char state = family_thread_state(task->space->pid, task->tid);

	return state == 'S' || state == 'D';
}

/*
 * The kernel counts a wait for a core only when it is over, and until then it would look like
 * sleep. So sleep is settled only while the thread sleeps. From outside neither has a path.
 */
static void record_off_cpu(struct task *task, struct moment now, bool asleep)
{
	uint64_t lifetime_ns = now.raw_ns - task->begun.raw_ns;
	uint64_t off_ns = lifetime_ns - MIN(task_cpu_ns(task), lifetime_ns);
	uint64_t queued_ns = MIN(task->times.queued_ns - task->first.queued_ns, off_ns);
	uint64_t queued_us = settle(&task->recorded_queued_us, queued_ns);
	uint64_t blocked_us = asleep ? settle(&task->recorded_blocked_us, off_ns - queued_ns) : 0;

	if (blocked_us || queued_us)
		stream_writer_add(&task->stream, RECORD_OFF_CPU,
				  FIELDS(now.ticks, path_of_name(task, "<blocked>", PATH_UNSEEN),
					 blocked_us, queued_us),
				  NULL, 0);
}

bool task_advance(struct task *task, struct moment now)
{
	bool asleep = is_asleep(task);
	bool lives = task_times_read(task->space->pid, task->tid, &task->times);

	record_samples(task, now);
	if (!task->ring.records.page)
		task_record_unseen(task, not_sampled, task_cpu_ns(task), now.ticks);
	record_off_cpu(task, now, asleep);
	task->latest = now;
	return lives;
}

void task_end(struct task *task, enum thread_end how)
{
	stream_writer_add(
		&task->stream, RECORD_THREAD_END,
		FIELDS(task->latest.ticks, settle(&task->recorded_cpu_us, task_cpu_ns(task)), how),
		NULL, 0);
	stream_writer_flush(&task->stream);
	perf_ring_release(&task->ring);
	map_release(&task->paths);
	free(task);
}
