#include "launch/outside/outside.h"

#include "format/ticks.h"
#include "launch/outside/process.h"

#define QUICK_LOOK_NS (NS_PER_SECOND / 100)
#define SLOW_LOOK_NS (NS_PER_SECOND / 10)

/* Looks grow rarer until they take this small a part of a core. */
enum {
	QUICK_LOOK_SHARE = 50,
	SLOW_LOOK_SHARE = 1000
};

/* Less CPU time than both of these may be missing, as every exit takes a little. */
enum {
	NOTABLE_MISSED_NS = 20 * 1000 * 1000,
	NOTABLE_MISSED_SHARE = 20
};

struct outside {
	struct surroundings around;
	const struct pool *pool;
	pid_t program;
	enum tick_source tick_source;
	VECTOR(struct outside_process *) processes;
	struct map known; /* (pid, 0) */
	uint64_t pause_ns, next_look_ns, next_drain_ns;
};

static void read_clocks(struct outside *outside)
{
	outside->around.now =
		(struct moment){ ticks_read(outside->tick_source), clock_ns(CLOCK_MONOTONIC_RAW) };
}

static void add_process(struct outside *outside, pid_t pid, pid_t parent)
{
	if ((*map_slot(&outside->known, pid, 0))++)
		return;
	struct outside_process *process = allocate(1, sizeof *process);
	process->space.pid = pid;
	process->parent = parent;
	vector_push(&outside->processes, process);
}

struct outside *outside_new(const struct hub *settings, const struct pool *pool,
			    const char *experiment, struct stream_writer *notes, pid_t program,
			    bool program_is_bare)
{
	struct outside *outside = allocate(1, sizeof *outside);

	outside->around = (struct surroundings){ .hub = pool->hub,
						 .rate_hz = settings->rate_hz,
						 .experiment = experiment,
						 .notes = notes,
						 .told_of_program = program_is_bare };
	outside->pool = pool;
	outside->program = program;
	outside->tick_source = settings->tick_source;
	outside->pause_ns = QUICK_LOOK_NS;
	outside->next_look_ns = program_is_bare ? 0 : clock_ns(CLOCK_MONOTONIC) + QUICK_LOOK_NS;
	outside->next_drain_ns = UINT64_MAX;
	read_clocks(outside);
	outside->around.first = outside->around.now;
	add_process(outside, program, getpid());
	return outside;
}

static void list_holders(struct outside *outside)
{
	struct map *holders = &outside->around.holders;

	map_release(holders);
	outside->around.has_nameless_holders = false;
	vector_each(block, &outside->pool->blocks) {
		const struct block_slot *slot = block->slot;
		outside->around.has_nameless_holders |= slot->state >= BLOCK_OPEN && !slot->pid;
		if (slot->state < BLOCK_OPEN || slot->pid <= 0)
			continue;
		/* After an exec, blocks of the earlier program may linger. */
		uint64_t *number = map_slot(holders, slot->pid, 0);
		*number = MAX(*number, slot->process);
		map_slot(holders, slot->pid, slot->tid);
	}
}

static void end_process(struct outside *outside, struct outside_process *process)
{
	map_remove(&outside->known, process->space.pid, 0);
	process_end(process, &outside->around, THREAD_PROCESS_EXITED);
	free(process);
}

/* Children join the end of the list, so one look reaches all generations. */
static void look(struct outside *outside)
{
	size_t kept = 0;

	list_holders(outside);
	for (size_t i = 0; i < outside->processes.count; i++) {
		struct outside_process *process = outside->processes.items[i];
		scoped(vector_release) pid_list children = { 0 };
		pid_t pid = process->space.pid;

		if (process_look(process, &outside->around, &children))
			outside->processes.items[kept++] = process;
		else
			end_process(outside, process);
		vector_each(child, &children)
			add_process(outside, *child, pid);
	}
	outside->processes.count = kept;
}

/* Returns false if no thread is measured from outside. */
static bool drain(struct outside *outside)
{
	bool any = false;

	vector_each(process, &outside->processes) {
		process_advance(*process, &outside->around);
		any |= (*process)->tasks.count > 0;
	}
	return any;
}

uint64_t outside_due_ns(const struct outside *outside)
{
	return MIN(outside->next_look_ns, outside->next_drain_ns);
}

void outside_serve(struct outside *outside)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), cost_ns = 0;

	if (now < outside_due_ns(outside))
		return;
	read_clocks(outside);
	if (now >= outside->next_look_ns) {
		uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		look(outside);
		cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before + 1;
	}

	bool is_sampling = drain(outside);
	uint64_t half_a_ring_ns = NS_PER_SECOND / outside->around.rate_hz * PERF_RING_SAMPLES / 2;
	outside->next_drain_ns =
		is_sampling ? now + MIN(half_a_ring_ns, QUICK_LOOK_NS) : UINT64_MAX;
	if (!cost_ns)
		return;
	/* Programs start their threads and children early, so the first looks are quick anyway. */
	bool is_early =
		outside->around.now.raw_ns - outside->around.first.raw_ns < 5 * SLOW_LOOK_NS;
	outside->pause_ns =
		is_sampling ? QUICK_LOOK_NS : MIN(outside->pause_ns * 3 / 2, SLOW_LOOK_NS);
	outside->next_look_ns =
		now + MAX(outside->pause_ns,
			  cost_ns * (is_sampling || is_early ? QUICK_LOOK_SHARE : SLOW_LOOK_SHARE));
}

void outside_flush(struct outside *outside)
{
	vector_each(process, &outside->processes)
		vector_each(task, &(*process)->tasks)
			stream_writer_flush(&(*task)->stream);
}

/* Processes can come and go between two looks, but the kernel has counted those waited for. */
static void record_missed(const struct outside *outside, struct child_cpu used)
{
	const struct hub *hub = outside->around.hub;
	uint64_t missed_ns = MIN(used.all_ns - MIN(hub->recorded_cpu_us * 1000, used.all_ns),
				 used.descendants_ns);

	if (!hub->has_launcher &&
	    missed_ns >= MAX(NOTABLE_MISSED_NS, used.all_ns / NOTABLE_MISSED_SHARE))
		process_record_missed(&outside->around, outside->program, missed_ns);
}

void outside_end(struct outside *outside, struct child_cpu used)
{
	read_clocks(outside);
	vector_each(process, &outside->processes)
		end_process(outside, *process);
	record_missed(outside, used);
	vector_release(&outside->processes);
	map_release(&outside->known);
	map_release(&outside->around.holders);
	free(outside);
}
