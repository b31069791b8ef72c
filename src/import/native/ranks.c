/* Which rank each process belongs to, and which process leads it. */
#include "import/bounds.h"
#include "import/native/counters.h"
#include "import/native/experiment.h"

static const struct kept_record *process_find(const struct process *process, enum record_kind kind)
{
	const struct kept_record *record = NULL;

	for (size_t i = 0; !record && i < process->thread_count; i++)
		record = thread_find(&process->threads[i], kind);
	return record;
}

static bool was_replaced(const struct process *process)
{
	for (size_t i = 0; i < process->thread_count; i++)
		if (process->threads[i].ended && process->threads[i].how_ended == THREAD_REPLACED)
			return true;
	return false;
}

/* Processes come in order of start, so the latest one with a pid is the one that is meant. */
static void link_processes(struct tree *tree, struct collector *collector)
{
	scoped(map_release) struct map latest = { 0 }; /* (0, pid) -> process */

	vector_each(process, &collector->processes) {
		const struct kept_record *record = process_find(process, RECORD_PROCESS);

		process->origin = process;
		process->rank = process->world_rank = NO_RANK;
		process->launcher_rank = collector->launcher_rank;
		if (!record)
			continue;
		process->program = kept_text(tree, record);
		if (record->field[3])
			process->launcher_rank = record->field[3] - 1;

		struct process *parent = (struct process *)*map_slot(&latest, 0, record->field[1]);
		uint64_t *slot = map_slot(&latest, 0, record->field[0]);
		struct process *earlier = (struct process *)*slot;
		if (earlier && record->field[2] == PROCESS_STARTED && was_replaced(earlier))
			process->origin = earlier->origin;
		else if (parent)
			process->parent = parent->origin;
		*slot = (uintptr_t)process;
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left;
	const struct process *b = *(struct process *const *)right;

	/* Within a file the order of start is that of the numbers, whatever the clock says. */
	if (a->started_ns != b->started_ns)
		return COMPARE(a->started_ns, b->started_ns);
	if (a->collector != b->collector)
		return COMPARE(a->collector, b->collector);
	return COMPARE(a->number, b->number);
}

static void order_by_start(struct experiment *experiment)
{
	vector_each(collector, &experiment->collectors) {
		uint64_t latest = 0;
		vector_each(process, &collector->processes)
			process->started_ns = latest = MAX(latest, process->threads->begin_ns);
	}
	vector_sort(&experiment->processes, compare_starts);
}

static uint32_t rank_total(const struct experiment *experiment)
{
	if (!experiment->worlds.count)
		return 0;
	const struct world *last = &experiment->worlds.items[experiment->worlds.count - 1];
	return last->first_rank + last->size;
}

/*
 * The n-th process to claim some rank of some identity is in that identity's n-th world. So jobs
 * that follow each other stay apart even if nothing else tells them apart.
 */
static struct error *join_worlds(struct experiment *experiment)
{
	scoped(map_release) struct map claims = { 0 }; /* (rank, identity) -> count */
	scoped(map_release) struct map worlds = { 0 }; /* (n, identity) -> index, plus 1 */

	vector_each(item, &experiment->processes) {
		struct process *process = *item;
		const struct kept_record *record = process_find(process, RECORD_RANK);
		if (!record || record->field[0] >= record->field[1])
			continue;

		uint64_t rank = record->field[0], size = record->field[1];
		uint64_t identity = hash_mix(record->field[2], size);
		uint64_t *index =
			map_slot(&worlds, (*map_slot(&claims, rank, identity))++, identity);
		if (!*index) {
			if (size > RANK_LIMIT - rank_total(experiment))
				return too_many("ranks", RANK_LIMIT);
			vector_push(&experiment->worlds,
				    (struct world){ rank_total(experiment), size });
			*index = experiment->worlds.count;
		}
		process->world = *index - 1;
		process->world_rank = rank;
		process->rank = experiment->worlds.items[process->world].first_rank + rank;
	}
	return NULL;
}

/* A wrapper script takes the rank of the first MPI process below it. */
static void pass_ranks_up(struct experiment *experiment)
{
	vector_each(item, &experiment->processes) {
		if ((*item)->world_rank == NO_RANK)
			continue;
		for (struct process *above = (*item)->origin; above; above = above->parent) {
			if (above->rank == NO_RANK)
				above->rank = (*item)->rank;
			else if (above != *item)
				break;
		}
	}
}

static uint32_t inherited_rank(const struct experiment *experiment, const struct process *process)
{
	bool is_mpi_job = experiment->worlds.count || experiment->loaded_mpi ||
			  experiment_only_counts(experiment);
	const struct process *parent = process->parent;

	if (process->origin != process)
		return process->origin->rank;
	if (parent && parent->launcher_rank == process->launcher_rank)
		return parent->rank;
	if (is_mpi_job && process->launcher_rank < RANK_LIMIT)
		return process->launcher_rank;
	return parent ? parent->rank : 0;
}

/* A rank is led by the process that MPI gave it to, or else by its first. */
static void choose_leaders(struct experiment *experiment)
{
	scoped(map_release) struct map led = { 0 };

	vector_each(item, &experiment->processes)
		if ((*item)->world_rank != NO_RANK) {
			if ((*item)->origin->rank != (*item)->rank)
				(*item)->origin = *item;
			(*item)->origin->leads_rank = true;
			*map_slot(&led, (*item)->rank, 0) = true;
		}
	vector_each(item, &experiment->processes)
		if (!(*map_slot(&led, (*item)->rank, 0))++)
			(*item)->origin->leads_rank = true;
}

static void share_out_requests(struct experiment *experiment)
{
	scoped(map_release) struct map taken = { 0 }; /* (rank, 0) -> thread numbers so far */

	vector_each(item, &experiment->processes) {
		struct process *process = *item;
		uint64_t *count = map_slot(&taken, process->rank, 0);
		process->request_space = *count;
		*count += process->threads[process->thread_count - 1].stream->thread + UINT64_C(1);
	}
}

struct error *assign_ranks(struct experiment *experiment)
{
	struct run_facts *facts = &experiment->result->facts;

	vector_each(collector, &experiment->collectors)
		link_processes(&experiment->result->tree, collector);
	order_by_start(experiment);
	TRY(join_worlds(experiment));
	pass_ranks_up(experiment);
	facts->rank_count = rank_total(experiment);
	vector_each(item, &experiment->processes) {
		if ((*item)->rank == NO_RANK)
			(*item)->rank = inherited_rank(experiment, *item);
		facts->rank_count = MAX(facts->rank_count, (*item)->rank + 1);
	}
	choose_leaders(experiment);
	share_out_requests(experiment);
	return NULL;
}
