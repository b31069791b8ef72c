#include "launch/outside/process.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/process_status.h"
#include "base/system_file.h"
#include "format/handover.h"
#include "format/launchers.h"
#include "launch/collector/sampling.h"
#include "launch/program.h"

enum {
	FIRST_STRAY_THREAD = 1 << 30, /* far above the numbers that the runtime gives */
	NOTABLE_CPU_NS = 5000000,
	ESCAPE_USER_TICKS = 2,	      /* the least that rounding cannot give */
	FLAG_HAS_NOT_EXECUTED = 0x40, /* the kernel's PF_FORKNOEXEC */
};

enum standing {
	THREAD_NEW,
	THREAD_SUSPECTED, /* seen once without a block, as any thread may be at start or end */
	THREAD_SAMPLED,
	THREAD_LEFT_ALONE,
};

static void note(const struct surroundings *around, const char *sentence)
{
	stream_writer_add(around->notes, RECORD_NOTE, FIELDS(0), sentence, strlen(sentence));
}

static char *thread_name(pid_t pid, pid_t tid)
{
	scoped(free_pointer) char *path = text_format("/proc/%d/task/%d/comm", pid, tid);

	return system_file_line(path);
}

/* Whether it was meant to load the runtime; PROCESS_UNDECIDED in the middle of an exec. */
static enum process_kind read_handover(struct outside_process *process)
{
	pid_t pid = process->space.pid;
	scoped(vector_release) byte_vector environment = system_file_read("/proc/%d/environ", pid);
	struct handover handover;

	for (size_t at = 0; at < environment.count; at += strlen(environment.items + at) + 1) {
		const char *entry = environment.items + at;
		if (!starts_with(entry, HANDOVER_PREFIX) || !handover_parse(&handover, entry))
			continue;
		if (handover.pid == (uint64_t)pid)
			process->earlier_cpu_ns =
				MAX(process->earlier_cpu_ns, handover.accounted_cpu_ns);
		return PROCESS_PRELOADED;
	}
	return environment.count || process->looks ? PROCESS_BARE : PROCESS_UNDECIDED;
}

static enum process_kind classify(struct outside_process *process, struct surroundings *around,
				  const char *link)
{
	scoped(free_pointer) char *path = realpath(link, NULL);
	const char *name = path ? basename(path) : "A program";

	around->hub->has_launcher |= launcher_is_program(name);
	if (launcher_is_program(name) || !program_can_be_sampled(link))
		return PROCESS_IGNORED;
	enum process_kind kind = read_handover(process);
	const char *obstacle = program_obstacle(path ? path : link);
	if (!obstacle)
		return map_find(&around->holders, process->space.pid, 0) ? PROCESS_PRELOADED : kind;
	if (!around->told_of_program) {
		scoped(free_pointer) char *sentence = program_explain_sampling(name, obstacle);
		around->told_of_program = true;
		note(around, sentence);
	}
	return PROCESS_BARE;
}

static struct task *begin_task(struct outside_process *process, const struct surroundings *around,
			       pid_t tid, struct moment begun, struct task_times first)
{
	struct task *task = allocate(1, sizeof *task);

	task->tid = tid;
	task->space = &process->space;
	task->experiment = around->experiment;
	task->begun = begun;
	task->first = first;
	task->stream.file = around->notes->file;
	task->stream.process = process->number;
	task->stream.thread =
		process->thread_count++ + (process->kind == PROCESS_BARE ? 0 : FIRST_STRAY_THREAD);
	task_begin(task);
	return task;
}

/* The time that lies `ns` before now, but not before the collector's first look. */
static struct moment moment_ago(const struct surroundings *around, uint64_t ns)
{
	uint64_t raw_ns =
		MAX(around->now.raw_ns - MIN(ns, around->now.raw_ns), around->first.raw_ns);

	return (struct moment){ ticks_between(around->first, around->now, raw_ns), raw_ns };
}

static void start_sampling(struct outside_process *process, struct surroundings *around, pid_t tid,
			   struct task_times times)
{
	pid_t pid = process->space.pid;
	bool is_first = process->kind == PROCESS_BARE && !process->number;
	struct task_times first = { 0 };

	if (tid == pid && process->earlier_cpu_ns)
		first = (struct task_times){ MIN(process->earlier_cpu_ns, times.cpu_ns),
					     times.queued_ns };
	struct moment begun =
		moment_ago(around, times.cpu_ns - first.cpu_ns + times.queued_ns - first.queued_ns);
	if (is_first)
		process->number = ++around->hub->process_count;
	struct task *task = begin_task(process, around, tid, begun, first);
	vector_push(&process->tasks, task);
	if (is_first) {
		scoped(free_pointer) char *name = thread_name(pid, pid);
		stream_writer_add(&task->stream, RECORD_PROCESS,
				  FIELDS(pid, process->parent, PROCESS_STARTED), name,
				  strlen(name));
	}

	int refusal = task_sample(task, around->rate_hz, around->now);
	if (refusal && refusal != ESRCH && !around->told_of_refusal) {
		scoped(free_pointer) char *sentence = text_format(
			"Some threads show only their CPU time. Without tarry's library in them, "
			"samples need perf events, and %s.",
			refusal == ENOMEM ? "the limit on locked memory (ulimit -l) is too low"
					  : sampling_refusal_cause(refusal));
		around->told_of_refusal = true;
		note(around, sentence);
	}
}

static bool is_our_own(pid_t pid, pid_t tid)
{
	scoped(free_pointer) char *name = thread_name(pid, tid);

	return strcmp(name, OWN_THREAD_NAME) == 0;
}

static enum standing judge_thread(struct outside_process *process, struct surroundings *around,
				  pid_t tid, enum standing standing)
{
	pid_t pid = process->space.pid;
	bool is_bare = process->kind == PROCESS_BARE;
	struct task_times times;

	if (!is_bare && (tid == pid || map_find(&around->holders, pid, tid)))
		return THREAD_LEFT_ALONE;
	if (standing >= THREAD_SAMPLED)
		return standing;
	if (!is_bare && (standing == THREAD_NEW || !process->number))
		return THREAD_SUSPECTED;
	if (!task_times_read(pid, tid, &times) || (!is_bare && times.cpu_ns < NOTABLE_CPU_NS))
		return THREAD_SUSPECTED;
	if (!is_bare && is_our_own(pid, tid))
		return THREAD_LEFT_ALONE;
	start_sampling(process, around, tid, times);
	return THREAD_SAMPLED;
}

/* Returns how many there are. */
static size_t look_at_threads(struct outside_process *process, struct surroundings *around,
			      pid_list *children)
{
	pid_t pid = process->space.pid;
	scoped(vector_release) pid_list threads = { 0 };
	scoped(map_release) struct map earlier = process->threads;

	process->threads = (struct map){ 0 };
	family_list_threads(pid, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		pid_t tid = threads.items[i];
		family_list_children(pid, tid, children);
		if (process->kind >= PROCESS_PRELOADED)
			*map_slot(&process->threads, tid, 0) =
				judge_thread(process, around, tid, *map_slot(&earlier, tid, 0));
	}
	return threads.count;
}

static uint64_t process_cpu_ns(pid_t pid)
{
	struct timespec total;
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &total)
		       ? 0
		       : timespec_ns(total);
}

/* Threads can come and go between two looks, but the process's clock has counted them. */
static void count_missed_threads(struct outside_process *process)
{
	uint64_t seen_ns = process->ended_cpu_ns, total_ns = process_cpu_ns(process->space.pid);
	struct task_times times;

	if (!total_ns)
		return;
	vector_each(task, &process->tasks)
		seen_ns += task_times_read(process->space.pid, (*task)->tid, &times)
				   ? times.cpu_ns
				   : task_cpu_ns(*task);
	process->missed_cpu_ns = total_ns - MIN(seen_ns, total_ns);
}

/*
 * The runtime is in a process but does not measure it if a raw system call made it, or if it has
 * confined itself. Time in the kernel proves nothing, since exit and exec take that without a
 * block.
 */
static void look_for_escape(struct outside_process *process, const struct hub *hub)
{
	struct escape *escape = &process->escape;
	pid_t pid = process->space.pid;
	struct process_status status;
	struct task_times times;

	if (!process_status_read(&status, pid) || !task_times_read(pid, pid, &times))
		return;

	uint64_t user_ticks = status.field[STATUS_USER_TICKS];
	bool is_copy = !process->number && status.field[STATUS_FLAGS] & FLAG_HAS_NOT_EXECUTED;
	if (!escape->is_suspected) {
		*escape = (struct escape){ true, false, user_ticks, times.cpu_ns,
					   process_cpu_ns(pid) };
	} else if (user_ticks >= escape->user_ticks + ESCAPE_USER_TICKS && !process->tasks.count &&
		   (is_copy || hub->confined_threads)) {
		escape->is_certain = true;
		process->kind = PROCESS_BARE;
		process->number = process->thread_count = 0;
		process->earlier_cpu_ns = is_copy ? 0 : escape->main_cpu_ns;
		process->ended_cpu_ns =
			is_copy ? 0
				: escape->all_cpu_ns - MIN(escape->main_cpu_ns, escape->all_cpu_ns);
		map_release(&process->threads);
	}
}

bool process_look(struct outside_process *process, struct surroundings *around, pid_list *children)
{
	pid_t pid = process->space.pid;
	scoped(free_pointer) char *link = text_format("/proc/%d/exe", pid);
	struct stat status;

	/* It fails for a process beyond our rights, and for one whose main thread has ended. */
	bool has_program = stat(link, &status) == 0,
	     may_be_zombie = !has_program && errno == ENOENT;
	const uint64_t *number = map_find(&around->holders, pid, 0);

	if (has_program) {
		uint64_t program = hash_mix(hash_mix(0, status.st_dev), status.st_ino);
		if ((process->program && program != process->program) ||
		    (process->escape.is_certain && number))
			process_end(process, around, THREAD_REPLACED);
		process->program = program;
		if (process->kind == PROCESS_UNDECIDED)
			process->kind = classify(process, around, link);
		process->looks++;
	}

	if (number && process->kind == PROCESS_PRELOADED) {
		process->number = *number;
		process->escape.is_suspected = false;
	} else if (process->kind == PROCESS_PRELOADED && !around->has_nameless_holders) {
		look_for_escape(process, around->hub);
	}
	bool lives = look_at_threads(process, around, children) > may_be_zombie;
	if (lives && process->kind == PROCESS_BARE)
		count_missed_threads(process);
	return lives;
}

static void end_task(struct outside_process *process, const struct surroundings *around,
		     struct task *task, enum thread_end how)
{
	uint64_t cpu_ns = task->first.cpu_ns + task_cpu_ns(task);
	bool is_main = task->tid == process->space.pid;

	process->ended_cpu_ns += cpu_ns;
	around->hub->recorded_cpu_us += task_cpu_ns(task) / 1000;
	if (is_main)
		process->earlier_cpu_ns = cpu_ns;
	task_end(task, is_main ? how : THREAD_RETURNED);
}

void process_advance(struct outside_process *process, const struct surroundings *around)
{
	size_t kept = 0;

	vector_each(item, &process->tasks) {
		struct task *task = *item;
		const uint64_t *standing = map_find(&process->threads, task->tid, 0);
		/* The runtime adopts a thread at its first recorded call. */
		bool was_adopted = standing && *standing == THREAD_LEFT_ALONE;

		if (!was_adopted && task_advance(task, around->now))
			process->tasks.items[kept++] = task;
		else
			end_task(process, around, task, THREAD_PROCESS_EXITED);
	}
	process->tasks.count = kept;
}

/* A stream that is no thread, and only carries `cpu_ns` under a marker. */
static struct task *begin_missed(struct outside_process *process, const struct surroundings *around,
				 const char *marker, uint64_t cpu_ns)
{
	struct task *missed = begin_task(process, around, 0, moment_ago(around, cpu_ns),
					 (struct task_times){ 0 });

	missed->latest = around->now;
	task_record_unseen(missed, marker, cpu_ns, around->now.ticks);
	around->hub->recorded_cpu_us += cpu_ns / 1000;
	return missed;
}

void process_record_missed(const struct surroundings *around, pid_t program, uint64_t cpu_ns)
{
	static const char name[] = "other processes";
	struct outside_process others = { .kind = PROCESS_BARE,
					  .number = ++around->hub->process_count };
	struct task *missed = begin_missed(&others, around, "<processes not sampled>", cpu_ns);

	stream_writer_add(&missed->stream, RECORD_PROCESS, FIELDS(0, program, PROCESS_STARTED),
			  name, strlen(name));
	task_end(missed, THREAD_PROCESS_EXITED);
}

void process_end(struct outside_process *process, const struct surroundings *around,
		 enum thread_end how)
{
	if (process->number && process->missed_cpu_ns >= NOTABLE_CPU_NS)
		task_end(begin_missed(process, around, "<threads too short to sample>",
				      process->missed_cpu_ns),
			 THREAD_RETURNED);
	process->space.next_read_ns = UINT64_MAX;
	vector_each(task, &process->tasks) {
		task_advance(*task, around->now);
		end_task(process, around, *task, how);
	}
	vector_release(&process->tasks);
	map_release(&process->threads);
	address_space_release(&process->space);
	*process = (struct outside_process){ .parent = process->parent,
					     .earlier_cpu_ns = process->earlier_cpu_ns,
					     .space.pid = process->space.pid };
}
