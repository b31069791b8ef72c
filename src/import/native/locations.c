/* Numbers the threads of each rank. */
#include "import/native/experiment.h"

/* In the order that they take thread numbers. */
enum standing {
	LEADING_THREAD,
	OWN_THREAD,
	OTHER
};

static bool is_device_stream(const struct thread *thread)
{
	return thread->role == THREAD_DEVICE_STREAM;
}

/* The main threads of the programs that ran under one pid are one location. */
static const struct thread *first_of_location(const struct thread *thread)
{
	const struct thread *main_thread = thread->process->origin->threads;
	return thread->stream->thread || main_thread->stream->thread ? thread : main_thread;
}

static enum standing standing(const struct thread *first)
{
	if (!first->process->origin->leads_rank || is_device_stream(first))
		return OTHER;
	return first->stream->thread ? OWN_THREAD : LEADING_THREAD;
}

/* Within a file, threads lie in memory by process and then in order of creation. */
static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;
	const struct thread *first_a = first_of_location(a), *first_b = first_of_location(b);
	const struct process *process_a = first_a->process, *process_b = first_b->process;

	if (first_a == first_b)
		return COMPARE(a, b);
	if (process_a->rank != process_b->rank)
		return COMPARE(process_a->rank, process_b->rank);
	if (standing(first_a) != standing(first_b))
		return COMPARE(standing(first_a), standing(first_b));
	if (process_a->started_ns != process_b->started_ns)
		return COMPARE(process_a->started_ns, process_b->started_ns);
	if (process_a->collector != process_b->collector)
		return COMPARE(process_a->collector, process_b->collector);
	return COMPARE(first_a, first_b);
}

static void gather_runs(struct experiment *experiment)
{
	vector_sort(&experiment->threads, compare_threads);
	vector_each(item, &experiment->threads) {
		struct thread *thread = *item;
		if (item == experiment->threads.items || first_of_location(thread) == thread) {
			vector_push(&experiment->runs, (struct thread_run){ .threads = item });
		} else {
			thread->begin_ns = MAX(thread->begin_ns, item[-1]->end_ns);
			thread->end_ns = MAX(thread->end_ns, thread->begin_ns);
		}
		experiment->runs.items[experiment->runs.count - 1].count++;
		thread->location = experiment->runs.count - 1;
	}
}

static string_id label_in_child(struct tree *tree, const struct thread *thread)
{
	string_id name = kept_text(tree, &thread->name), program = thread->process->program;

	if (!name || name == program)
		return program;
	scoped(free_pointer) char *label =
		text_format("%s: %s", tree_text(tree, program), tree_text(tree, name));
	return tree_string(tree, label);
}

static struct location describe(struct tree *tree, const struct thread_run *run)
{
	const struct thread *first = run->threads[0], *last = run->threads[run->count - 1];
	struct location location = {
		.rank = first->process->rank,
		.host = first->process->collector->host,
		.core_count = last->core_count,
		.core_set = last->core_set,
		.host_core_count = first->process->collector->core_count,
		.cut_short = last->cut_short,
		.begin = (double)first->begin_ns / NS_PER_SECOND,
		.end = (double)last->end_ns / NS_PER_SECOND,
	};
	uint64_t call_bytes = 0;

	for (size_t i = 0; i < run->count; i++)
		call_bytes += run->threads[i]->call_bytes;
	location.call_kib = MIN((call_bytes + 512) / 1024, UINT32_MAX);
	if (is_device_stream(first)) {
		location.kind = LOCATION_DEVICE_STREAM;
		location.label = first->label;
	} else if (standing(first) == OTHER) {
		location.kind = LOCATION_CHILD_PROCESS;
		location.label = label_in_child(tree, last);
	} else {
		location.label = kept_text(tree, &last->name);
	}
	return location;
}

void list_locations(struct experiment *experiment)
{
	struct result *result = experiment->result;

	gather_runs(experiment);
	vector_each(run, &experiment->runs) {
		struct location location = describe(&result->tree, run);
		size_t count = result->locations.count;

		if (count && result->locations.items[count - 1].rank == location.rank)
			location.thread = result->locations.items[count - 1].thread + 1;
		else /* thread 0 is kept for a main thread whose data is lost */
			location.thread = run->threads[0]->stream->thread != 0;
		vector_push(&result->locations, location);
		result->facts.wall_seconds = MAX(result->facts.wall_seconds, location.end);
	}
}
