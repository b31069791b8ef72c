/* Which work each host call waited for, and which work waited for its launch. */
#include "base/bisect.h"
#include "import/native/devices/devices.h"

/* How much later than the call that waited for it work may seem to end, by the clocks' errors. */
enum {
	CLOCK_SLACK_NS = 50000
};

/* Works that a wait can cover, by their end. */
struct candidates {
	struct device_work **items;
	size_t count;
};

struct order {
	VECTOR(struct device_work *) by_queue, by_device;
	struct candidates of_device[DEVICE_LIMIT];
	struct map queue_by_ticket; /* of the calls that wait for their own work */
};

static int compare_ends(const void *left, const void *right)
{
	const struct device_work *a = *(struct device_work *const *)left;
	const struct device_work *b = *(struct device_work *const *)right;

	return a->end_ns != b->end_ns ? COMPARE(a->end_ns, b->end_ns) : COMPARE(a, b);
}

static struct candidates of_queue(const struct devices *devices, const struct order *order,
				  uint64_t id)
{
	const struct thread *queue = devices_queue(devices, id);

	if (!queue)
		return (struct candidates){ 0 };
	return (struct candidates){
		order->by_queue.items + (queue->first_work - devices->works.items), queue->records
	};
}

static void sort_by_end(struct order *order, const struct devices *devices)
{
	vector_each(work, &devices->works) {
		const struct device_wait *wait = find_by_ticket(&devices->waits, work->ticket);
		if (wait)
			*map_slot(&order->queue_by_ticket, 0, work->ticket) = work->queue;
		vector_push(&order->by_queue, work);
		vector_push(&order->by_device, work);
	}
	vector_each(work, &order->by_device) {
		struct candidates *device = &order->of_device[(*work)->queue % DEVICE_LIMIT];
		if (!device->count++)
			device->items = work;
	}
	for (size_t i = 0; i < DEVICE_LIMIT; i++)
		vector_sort(&order->of_device[i], compare_ends);
	vector_each(queue, &devices->queues) {
		struct candidates works = of_queue(devices, order, queue->first_work->queue);
		vector_sort(&works, compare_ends);
	}
}

static size_t count_ended_by(struct candidates works, uint64_t ns)
{
	return bisect(i, 0, works.count, works.items[i]->end_ns <= ns);
}

/* The work, asked for up to `ticket`, that ended last while the call lasted. Or NULL. */
static const struct device_work *last_to_end(struct candidates works, uint64_t ticket,
					     const struct host_call *call)
{
	size_t i = count_ended_by(works, call->leave_ns + CLOCK_SLACK_NS);

	while (i-- && works.items[i]->end_ns > call->enter_ns)
		if (works.items[i]->ticket <= ticket)
			return works.items[i];
	return NULL;
}

/* The latest setting of the mark before the wait, or NULL. */
static const struct device_mark *find_mark(const struct devices *devices,
					   const struct device_wait *wait)
{
	const struct device_mark *marks = devices->marks.items;
	size_t count =
		bisect(i, 0, devices->marks.count,
		       marks[i].mark < wait->subject || (marks[i].mark == wait->subject &&
							 marks[i].ticket < wait->call.ticket));

	return count && marks[count - 1].mark == wait->subject ? &marks[count - 1] : NULL;
}

/* A CUDA call gives a stream the thread's current device, which need not be the stream's. */
static uint64_t on_its_own_device(const struct devices *devices, const struct order *order,
				  uint64_t queue)
{
	if (queue_model(queue) != MODEL_CUDA || queue < DEVICE_LIMIT ||
	    devices_queue(devices, queue))
		return queue;
	for (uint32_t device = 0; device < DEVICES_PER_MODEL; device++) {
		uint64_t other = device_queue(MODEL_CUDA, device, queue / DEVICE_LIMIT);
		if (order->of_device[device].count && devices_queue(devices, other))
			return other;
	}
	return queue;
}

static const struct device_work *awaited_work(const struct devices *devices,
					      const struct order *order,
					      const struct device_wait *wait)
{
	uint64_t ticket = wait->call.ticket, queue = wait->subject;
	bool of_device = wait->scope == SCOPE_OF_DEVICE;

	if (wait->scope == SCOPE_OF_MARK) {
		const struct device_mark *mark = find_mark(devices, wait);
		if (!mark)
			return NULL;
		ticket = mark->ticket;
		queue = mark->queue;
		of_device = mark->joins_others;
	} else if (wait->scope == SCOPE_OF_LAUNCH) {
		const uint64_t *own = map_find(&order->queue_by_ticket, 0, ticket);
		if (!own)
			return NULL;
		queue = *own;
	}
	queue = on_its_own_device(devices, order, queue);
	return last_to_end(of_device ? order->of_device[queue % DEVICE_LIMIT]
				     : of_queue(devices, order, queue),
			   ticket, &wait->call);
}

/* Its own queue, if it followed at once. Otherwise whatever the device finished last before it. */
static const struct device_work *
work_ahead(const struct devices *devices, const struct order *order, const struct device_work *work)
{
	struct candidates others = order->of_device[work->queue % DEVICE_LIMIT];

	if (work > devices->works.items && work[-1].queue == work->queue &&
	    work[-1].end_ns < work->end_ns && work[-1].end_ns + LAUNCH_LATENCY_NS > work->start_ns)
		return work - 1;

	size_t count = work->start_ns ? count_ended_by(others, work->start_ns - 1) : 0;
	return count ? others.items[count - 1] : NULL;
}

void devices_find_dependencies(struct devices *devices)
{
	struct order order = { 0 };

	sort_by_end(&order, devices);
	vector_each(wait, &devices->waits) {
		const struct device_work *work = awaited_work(devices, &order, wait);
		if (work && wait->call.leave_ns > wait->call.enter_ns)
			*map_slot(&devices->awaited, 0, wait - devices->waits.items) =
				work - devices->works.items;
	}
	vector_each(work, &devices->works) {
		const struct device_work *ahead = work_ahead(devices, &order, work);
		work->awaited_launch =
			work->launch && work->launch->node &&
			(!ahead || work->launch->leave_ns + LAUNCH_LATENCY_NS > ahead->end_ns);
	}
	vector_release(&order.by_queue);
	vector_release(&order.by_device);
	map_release(&order.queue_by_ticket);
}
