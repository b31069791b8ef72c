#include "launch/inspect/portray.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/parallel.h"
#include "base/text.h"
#include "launch/inspect/board.h"
#include "launch/inspect/freeze.h"
#include "launch/inspect/sleeper.h"
#include "launch/outside/task.h"

enum {
	FRAME_LIMIT = 1 << 16,
	COPY_SIZE = 32 << 10,
	PAGE_BYTES = 4096,
	TRIES_ASLEEP = 3,
	PROCESSES_PER_THREAD = 2,
	PROCESSES_AT_ONCE = 128 /* each holds a few mappings and copies */
};

static uint64_t module_number(struct portrait *portrait, const struct code_file *file)
{
	struct portrait_module module = { portrait_string(portrait, file->path),
					  portrait_string(portrait, file->alias), !file->id };

	vector_each(known, &portrait->modules)
		if (known->path == module.path)
			return known - portrait->modules.items + 1;
	module.bias = file->module.bias;
	module.build_id_size = elf_find_build_id(&file->contents, module.build_id);
	vector_push(&portrait->modules, module);
	return portrait->modules.count;
}

static struct portrait_frame frame_at(struct portrait *portrait, struct address_space *space,
				      uintptr_t address)
{
	const struct code_file *sound = address_space_find(space, address);

	if (sound)
		return (struct portrait_frame){ address - sound->module.bias,
						module_number(portrait, sound) };
	vector_each(file, &space->files)
		if (address >= file->start && address < file->end)
			return (struct portrait_frame){ address - file->start + file->offset,
							module_number(portrait, file) };
	return (struct portrait_frame){ address };
}

bool portray_stack(struct portrait *portrait, struct portrait_thread *thread,
		   struct address_space *space, const struct snapshot *snapshot)
{
	scoped(free_pointer) uintptr_t *frames = reallocate(NULL, FRAME_LIMIT, sizeof *frames);
	struct unwind_walk walk = { .frames = frames, .capacity = FRAME_LIMIT };

	if (!snapshot->registers.known) {
		thread->caveat = portrait_string(portrait, "<a program for another processor>");
		return true;
	}

	enum unwind_end end = address_space_unwind(space, snapshot, &walk);
	scoped(free_pointer) char *failure =
		text_format("<unwind failed: %s>", unwind_end_text(end));
	thread->caveat = portrait_string(portrait, end != UNWIND_COMPLETE ? failure
						   : walk.guessed	  ? "<guessed stack>"
									  : NULL);
	thread->first_frame = portrait->frames.count;
	thread->frame_count = walk.count;
	for (size_t i = 0; i < walk.count; i++)
		vector_push(&portrait->frames, frame_at(portrait, space, frames[i]));
	return !thread->caveat;
}

bool portray_has_mpi(const struct address_space *space)
{
	vector_each(file, &space->files)
		if (starts_with(basename(file->path), "libmpi"))
			return true;
	return false;
}

/* One thread while it is portrayed. */
struct sitter {
	struct portrait *portrait;
	struct portrait_thread *thread;
	struct address_space *space;
	struct snapshot snapshot;
};

static void copy_stack(void *context, const struct unwind_registers *registers)
{
	struct sitter *sitter = context;
	uint8_t *copy = reallocate(NULL, COPY_SIZE, 1);
	size_t size =
		family_read(sitter->space->pid, unwind_registers_sp(registers), copy, COPY_SIZE);

	sitter->snapshot = (struct snapshot){ *registers, copy, size };
}

struct page {
	pid_t pid;
	uintptr_t start;
	size_t size;
	uint8_t bytes[PAGE_BYTES];
};

static bool read_through_page(void *context, uintptr_t address, void *out, size_t size)
{
	struct page *page = context;

	if (address < page->start || address - page->start + size > page->size) {
		page->start = address;
		page->size = family_read(page->pid, address, page->bytes, sizeof page->bytes);
	}
	if (size > page->size)
		return false;
	memcpy(out, page->bytes + (address - page->start), size);
	return true;
}

/* For a stack that the copy did not hold. The first try has opened most of the binaries. */
static void walk_in_place(void *context, const struct unwind_registers *registers)
{
	struct sitter *sitter = context;
	struct page page = { sitter->space->pid };

	portray_stack(
		sitter->portrait, sitter->thread, sitter->space,
		&(struct snapshot){ *registers, .read = read_through_page, .context = &page });
}

/*
 * Returns false if the thread must be stopped. Code with frame pointers needs a register that only
 * a stop gives, but a guess is better than a stop that the program would notice.
 */
static bool walk_asleep(struct sitter *sitter)
{
	struct portrait *portrait = sitter->portrait;
	size_t frame_count = portrait->frames.count;
	struct sleeper sleeper;

	for (int i = 0; i < TRIES_ASLEEP && sleeper_find(&sleeper, (pid_t)sitter->thread->tid);
	     i++) {
		struct unwind_registers registers = sleeper_registers(&sleeper);

		walk_in_place(sitter, &registers);
		bool will_do = !sitter->thread->caveat || sleeper_is_fragile(&sleeper);
		if (will_do && sleeper_has_slept_on(&sleeper))
			return true;
		portrait->frames.count = frame_count;
		sitter->thread->frame_count = 0;
		if (!will_do)
			break;
	}
	return false;
}

/* A binary that was rebuilt since the process started can still be had through /proc. */
static void find_deleted_files(struct address_space *space)
{
	scoped(free_pointer) char *link = text_format("/proc/%d/exe", space->pid);
	char program[PATH_MAX] = "";

	if (readlink(link, program, sizeof program - 1) < 0)
		*program = '\0';
	vector_each(file, &space->files) {
		bool is_program = strcmp(file->path, program) == 0;
		if (!family_strip_deleted(file->path))
			continue;
		file->alias = is_program ? text_copy(link)
					 : text_format("/proc/%d/map_files/%" PRIxPTR "-%" PRIxPTR,
						       space->pid, file->start, file->end);
	}
}

static void sketch_threads(struct portrait *portrait, pid_t pid)
{
	scoped(vector_release) pid_list threads = { 0 };

	family_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		struct task_times times = { 0 };
		struct portrait_thread thread = { *tid, .state = family_thread_state(pid, *tid) };

		if (strchr("ZX", thread.state))
			continue;
		task_times_read(pid, *tid, &times);
		thread.cpu_ns = times.cpu_ns;
		if (thread.state == 'S')
			thread.futex = sleeper_futex_wait(*tid, *tid);
		vector_push(&portrait->threads, thread);
	}
}

/* All that can be had without stopping it. */
static struct portrait sketch(struct address_space *space, bool has_launcher)
{
	struct portrait portrait = { .facts.pid = space->pid };

	sketch_threads(&portrait, space->pid);
	/* A main thread that has ended no longer leads to the process's memory. */
	if (portrait.threads.count)
		space->pid = (pid_t)portrait.threads.items->tid;

	scoped(vector_release) byte_vector environment =
		system_file_read("/proc/%d/environ", space->pid);
	scoped(free_pointer) char *program = family_program(space->pid);
	struct utsname system = { 0 };
	bool is_all_here;

	uname(&system);
	address_space_refresh(space);
	find_deleted_files(space);
	portrait.facts.host = portrait_string(&portrait, system.nodename);
	portrait.facts.program = portrait_string(&portrait, program);
	portrait.facts.rank = family_rank(&environment, &is_all_here);
	portrait.facts.is_among_all = has_launcher && is_all_here;
	portrait.facts.has_mpi = portray_has_mpi(space);
	board_read(&portrait, space);
	return portrait;
}

/* Returns false if the thread must be stopped again. */
static bool finish_from_copy(struct sitter *sitter, enum freeze_outcome outcome)
{
	struct portrait *portrait = sitter->portrait;
	scoped(free_pointer) const uint8_t *copy = sitter->snapshot.stack;
	static const char *const caveats[] = {
		[FREEZE_REFUSED] = "<not allowed to look>",
		[FREEZE_GONE] = "<ended>",
		[FREEZE_TIMED_OUT] = "<does not stop: in the kernel, as for a file system>",
	};

	if (copy)
		return portray_stack(portrait, sitter->thread, sitter->space, &sitter->snapshot);
	/* A thread that is ending is refused too. */
	if (strchr("ZX", family_thread_state(sitter->space->pid, (pid_t)sitter->thread->tid)))
		outcome = FREEZE_GONE;
	sitter->thread->caveat = portrait_string(portrait, caveats[outcome]);
	if (outcome == FREEZE_REFUSED && !portrait->facts.refusal) {
		scoped(free_pointer) char *reason = family_refusal(sitter->space->pid);
		portrait->facts.refusal = portrait_string(portrait, reason);
	}
	return true;
}

/* Processes that are portrayed together. All three arrays have an item for each. */
struct sitting {
	struct portrait *portraits;
	struct address_space *spaces;
	VECTOR(struct sitter) *awake; /* its threads that must be stopped */
	bool has_launcher;
};

static void portray_without_stopping(void *context, size_t index, unsigned worker UNUSED)
{
	struct sitting *sitting = context;
	struct portrait *portrait = &sitting->portraits[index];
	struct address_space *space = &sitting->spaces[index];

	*portrait = sketch(space, sitting->has_launcher);
	bool is_traced = family_tracer(space->pid);
	vector_each(thread, &portrait->threads) {
		struct sitter sitter = { portrait, thread, space };
		if (is_traced || !walk_asleep(&sitter))
			vector_push(&sitting->awake[index], sitter);
	}
}

static void portray_by_stopping(struct sitting *sitting, size_t count)
{
	scoped(vector_release) freeze_list all = { 0 }, again = { 0 };

	for (size_t i = 0; i < count; i++) {
		sitting->spaces[i].lender_count = i;
		vector_each(sitter, &sitting->awake[i])
			vector_push(&all, (struct freeze_target){ (pid_t)sitter->thread->tid,
								  .context = sitter });
	}
	freeze_each(&all, copy_stack);
	vector_each(target, &all)
		if (!finish_from_copy(target->context, target->outcome))
			vector_push(&again, *target);
	freeze_each(&again, walk_in_place);
}

/*
 * Beside ranks that spin, each of our threads gets only the share of the cores that a rank does. So
 * there are many, however few the cores are. With a raised priority they would starve the job.
 */
static unsigned threads_for(size_t process_count)
{
	return getpriority(PRIO_PROCESS, 0) < 0 ? 1 : process_count / PROCESSES_PER_THREAD + 1;
}

/* The first process is done before the others, and lends them the binaries that it has read. */
static void portray_together(struct portrait *portraits, const pid_t *pids, size_t count,
			     bool has_launcher)
{
	struct sitting all = { portraits, allocate(count, sizeof *all.spaces),
			       allocate(count, sizeof *all.awake), has_launcher };
	struct sitting others = { portraits + 1, all.spaces + 1, all.awake + 1, has_launcher };

	for (size_t i = 0; i < count; i++)
		all.spaces[i] = (struct address_space){ pids[i], .lenders = all.spaces,
							.lender_count = i > 0 };
	portray_without_stopping(&all, 0, 0);
	parallel_for(count - 1, threads_for(count), portray_without_stopping, &others);
	portray_by_stopping(&all, count);
	for (size_t i = 0; i < count; i++) {
		address_space_release(&all.spaces[i]);
		vector_release(&all.awake[i]);
	}
	free(all.spaces);
	free(all.awake);
}

void portray_processes(portrait_list *portraits, const pid_list *processes, bool has_launcher)
{
	size_t before = portraits->count;

	vector_extend(portraits, before + processes->count);
	for (size_t first = 0; first < processes->count; first += PROCESSES_AT_ONCE)
		portray_together(portraits->items + before + first, processes->items + first,
				 MIN(processes->count - first, PROCESSES_AT_ONCE), has_launcher);
}
