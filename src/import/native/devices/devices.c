/* Turns a process's device log into locations. */
#include "import/native/devices/devices.h"

#include <inttypes.h>

#include "import/bounds.h"
#include "import/listing.h"

static int compare_works(const void *left, const void *right)
{
	const struct device_work *a = left, *b = right;

	if (a->queue % DEVICE_LIMIT != b->queue % DEVICE_LIMIT)
		return COMPARE(a->queue % DEVICE_LIMIT, b->queue % DEVICE_LIMIT);
	return a->queue != b->queue ? COMPARE(a->queue, b->queue)
				    : COMPARE(a->start_ns, b->start_ns);
}

static char *queue_label(uint64_t queue)
{
	const char *model = device_model_name(queue_model(queue));
	uint64_t device = queue % DEVICES_PER_MODEL, stream = queue / DEVICE_LIMIT;

	if (queue_model(queue) == MODEL_CUDA)
		return text_format("GPU %" PRIu64 " stream %" PRIu64, device, stream);
	if (device == DEVICE_HOST)
		return text_format("%s on the host, queue %" PRIu64, model, stream);
	return text_format("%s device %" PRIu64 " queue %" PRIu64, model, device, stream);
}

static struct thread queue_begun_by(const struct device_work *work, const struct thread *log,
				    struct tree *tree)
{
	scoped(free_pointer) char *label = queue_label(work->queue);

	return (struct thread){ log->process,
				log->stream,
				.role = THREAD_DEVICE_STREAM,
				.label = tree_string(tree, label),
				.first_work = work,
				.begin_ns = work->start_ns,
				.cut_short = log->cut_short };
}

static void list_queues(struct devices *devices, const struct thread *log, struct tree *tree)
{
	vector_sort(&devices->works, compare_works);
	vector_each(work, &devices->works) {
		if (work == devices->works.items || work->queue != work[-1].queue) {
			*map_slot(&devices->queue_indices, 0, work->queue) = devices->queues.count;
			vector_push(&devices->queues, queue_begun_by(work, log, tree));
		}
		struct thread *queue = &devices->queues.items[devices->queues.count - 1];
		queue->end_ns = MAX(queue->end_ns, work->end_ns);
		queue->records++;
	}
}

static void warn_of_losses(struct experiment *experiment)
{
	struct result *result = experiment->result;
	uint64_t dropped = 0, unfinished = 0, summed = 0;

	vector_each(process, &experiment->processes)
		if ((*process)->devices) {
			dropped += (*process)->devices->dropped;
			unfinished += (*process)->devices->unfinished;
			summed += (*process)->devices->summed;
		}
	if (summed)
		result_warn(result,
			    "GPU operations past the trace budget have no call path, and count "
			    "only in GPU time, calls and bytes: %" PRIu64 ".",
			    summed);
	if (dropped)
		result_warn(result,
			    "GPU operations are missing, since CUPTI dropped them: %" PRIu64 ".",
			    dropped);
	if (unfinished)
		result_warn(
			result,
			"GPU operations are missing, since they had not finished when measuring "
			"ended, or their driver could not time them: %" PRIu64 ".",
			unfinished);
}

static void add_queues(struct experiment *experiment, const struct thread *log)
{
	struct process *process = log->process;
	struct result *result = experiment->result;

	if (log->gaps) {
		result_warn(result, "GPU operations are missing, since their records are damaged.");
		result->facts.incomplete = true;
	}
	if (process->devices)
		return;
	process->devices = allocate(1, sizeof *process->devices);
	devices_read(process->devices, &result->tree, process);
	list_queues(process->devices, log, &result->tree);
	devices_find_dependencies(process->devices);
	vector_each(queue, &process->devices->queues)
		vector_push(&experiment->threads, queue);
}

struct error *gather_devices(struct experiment *experiment)
{
	experiment->threads.count = 0;
	vector_each(item, &experiment->processes) {
		struct process *process = *item;
		for (size_t i = 0; i < process->thread_count; i++)
			if (is_device_log(&process->threads[i]))
				add_queues(experiment, &process->threads[i]);
			else
				vector_push(&experiment->threads, &process->threads[i]);
	}
	warn_of_losses(experiment);
	return experiment->result->tree.nodes.count > NODE_LIMIT
		       ? too_many("call paths", NODE_LIMIT)
		       : NULL;
}

void devices_free(struct devices *devices)
{
	if (!devices)
		return;
	vector_release(&devices->launches);
	vector_release(&devices->waits);
	vector_release(&devices->marks);
	vector_release(&devices->works);
	vector_release(&devices->queues);
	map_release(&devices->queue_indices);
	map_release(&devices->awaited);
	free(devices);
}
