/* Collects what a process's streams say of its accelerators. */
#include "binary/names.h"
#include "import/native/devices/devices.h"

bool is_inside_device_call(const char *function, const char *call)
{
	size_t length = strlen(call);

	return starts_with(function, "__cuda") || starts_with(function, "libcudart_static_") ||
	       (strncmp(function, call, length) == 0 &&
		(!function[length] || function[length] == '<' ||
		 starts_with(function + length, "_pt") || starts_with(function + length, "_v2")));
}

struct host_reader {
	struct devices *devices;
	struct host_call call;
	size_t first_launch, first_wait; /* of that call */
};

static void close_call(struct host_reader *host, uint64_t ns)
{
	struct devices *devices = host->devices;

	for (; host->first_launch < devices->launches.count; host->first_launch++)
		devices->launches.items[host->first_launch].leave_ns = ns;
	for (; host->first_wait < devices->waits.count; host->first_wait++)
		devices->waits.items[host->first_wait].call.leave_ns = ns;
	host->call.node = ROOT_NODE;
}

static void open_call(struct host_reader *host, uint64_t path, uint64_t ns)
{
	const struct thread *thread = host->call.thread;
	node_id node = path ? thread->targets[thread_path_index(thread, path)].node : ROOT_NODE;

	if (node == host->call.node)
		return;
	close_call(host, ns);
	host->call.node = node;
	host->call.enter_ns = ns;
}

/* A call waits once at most, and an MPI call's waiting is the MPI analysis's to judge. */
static void add_wait(struct host_reader *host, const struct tree *tree, const uint64_t *field)
{
	struct device_wait wait = { host->call, field[1], field[2] };

	if (node_frame(tree, host->call.node)->paradigm != PARADIGM_GPU_CALL)
		return;
	wait.call.ticket = field[0];
	host->devices->waits.count = host->first_wait;
	vector_push(&host->devices->waits, wait);
}

static void read_host(struct devices *devices, const struct tree *tree, const struct thread *thread)
{
	const struct collector *collector = thread->process->collector;
	struct host_reader host = {
		devices, { .thread = thread }, devices->launches.count, devices->waits.count
	};
	struct stream_reader reader;
	struct record record;

	stream_reader_start(&reader, collector->file, thread->stream);
	while (stream_reader_next(&reader, &record)) {
		const uint64_t *field = record.field;
		uint64_t ns = tick_clock_ns(&collector->clock, record.ticks);

		if (record.kind == RECORD_ENTER) {
			open_call(&host, field[0], ns);
		} else if (record.kind == RECORD_LEAVE) {
			close_call(&host, ns);
		} else if (record.kind == RECORD_RESUME) {
			host.call.ticket = 0;
			open_call(&host, field[2], ns);
		} else if (record.kind == RECORD_DEVICE_LAUNCH) {
			host.call.ticket += zigzag_decode(field[0]);
			vector_push(&devices->launches, host.call);
		} else if (record.kind == RECORD_DEVICE_WAIT) {
			add_wait(&host, tree, field);
		} else if (record.kind == RECORD_DEVICE_MARK) {
			vector_push(&devices->marks,
				    (struct device_mark){ field[1], field[0], field[2], field[3] });
		} else if (record.kind == RECORD_DEVICE_LOSS) {
			devices->unfinished += field[1];
		}
	}
	close_call(&host, thread->end_ns);
}

struct log_reader {
	struct devices *devices;
	struct tree *tree;
	const struct tick_clock *clock;
	struct map names; /* (0, path) -> role and name */
	uint64_t start_ticks, ticket, latest_ns;
};

static void define_name(struct log_reader *log, const struct record *record)
{
	scoped(free_pointer) char *symbol = text_format(
		"%.*s", (int)record->blob_size, record->blob ? (const char *)record->blob : "");
	scoped(free_pointer) char *name = name_for_display(symbol);

	*map_slot(&log->names, 0, record->field[0]) =
		map_pair(record->field[2], tree_string(log->tree, name));
}

/* The driver does some work of its own, and some for calls that are not recorded. */
static node_id launching_node(struct tree *tree, const struct host_call *launch)
{
	if (launch && launch->node)
		return launch->node;

	struct frame marker = { tree_string(tree, "<unknown launch>"), .kind = FRAME_MARKER };
	return tree_child(tree, ROOT_NODE, tree_frame(tree, marker));
}

/* Runtimes for directives seldom name a kernel, so it is called after the place of its construct.
 */
static string_id name_by_place(struct tree *tree, node_id launch)
{
	const struct frame *place = node_frame(tree, node_parent(tree, launch));
	bool has_line = place->kind == FRAME_LINE && place->line;
	node_id named = has_line ? node_parent(tree, launch)
				 : node_function(tree, node_parent(tree, launch));
	scoped(free_pointer) char *name =
		named ? text_format("<kernel %s %s>", has_line ? "at" : "in",
				    node_name(tree, named))
		      : text_copy("<kernel>");

	return tree_string(tree, name);
}

/* `field` is that of a work or of a sum. */
static void add_named(struct log_reader *log, struct device_work work, const uint64_t *field)
{
	const uint64_t *name = map_find(&log->names, 0, field[2]);

	work.queue = field[4];
	work.bytes = field[5];
	work.role = name ? *name >> 32 : PATH_KERNEL;

	node_id launch = launching_node(log->tree, work.launch);
	struct frame frame = { name ? (string_id)*name : tree_string(log->tree, "<name lost>"),
			       .module = device_model_module(log->tree, queue_model(work.queue)),
			       .kind = FRAME_FUNCTION, .paradigm = PARADIGM_GPU_WORK };
	if (!frame.name)
		frame.name = name_by_place(log->tree, launch);
	work.node = tree_child(log->tree, launch, tree_frame(log->tree, frame));
	vector_push(&log->devices->works, work);
}

static void add_work(struct log_reader *log, const uint64_t *field)
{
	struct device_work work = { 0 };

	work.start_ns = tick_clock_ns(log->clock, log->start_ticks += zigzag_decode(field[0]));
	work.end_ns = MAX(tick_clock_ns(log->clock, log->start_ticks + field[1]), work.start_ns);
	work.ticket = log->ticket += zigzag_decode(field[3]);
	work.launch = find_by_ticket(&log->devices->launches, work.ticket);
	log->latest_ns = MAX(log->latest_ns, work.end_ns);
	/* Its time is the host thread's already, so it only counts. */
	if (field[4] % DEVICES_PER_MODEL == DEVICE_HOST) {
		work.summed_count = 1;
		work.summed_ns = work.end_ns - work.start_ns;
	}
	add_named(log, work, field);
}

static void add_sum(struct log_reader *log, const uint64_t *field)
{
	log->devices->summed += field[0];
	add_named(log,
		  (struct device_work){ log->latest_ns, log->latest_ns, .ticket = UINT64_MAX,
					.summed_count = field[0],
					.summed_ns = tick_clock_span(log->clock, field[1]) },
		  field);
}

static void read_log(struct devices *devices, struct tree *tree, const struct thread *thread)
{
	const struct collector *collector = thread->process->collector;
	struct log_reader log = { devices, tree, &collector->clock, .latest_ns = thread->begin_ns };
	struct stream_reader reader;
	struct record record;

	stream_reader_start(&reader, collector->file, thread->stream);
	while (stream_reader_next(&reader, &record)) {
		if (record.kind == RECORD_DEVICE_WORK) {
			add_work(&log, record.field);
		} else if (record.kind == RECORD_DEVICE_SUM) {
			add_sum(&log, record.field);
		} else if (record.kind == RECORD_NAMED_PATH) {
			define_name(&log, &record);
		} else if (record.kind == RECORD_RESUME) {
			log.start_ticks = log.ticket = 0;
		} else if (record.kind == RECORD_DEVICE_LOSS) {
			devices->dropped += record.field[0];
			devices->unfinished += record.field[1];
		}
	}
	map_release(&log.names);
}

static int compare_marks(const void *left, const void *right)
{
	const struct device_mark *a = left, *b = right;
	return a->mark != b->mark ? COMPARE(a->mark, b->mark) : COMPARE(a->ticket, b->ticket);
}

void devices_read(struct devices *devices, struct tree *tree, const struct process *process)
{
	const struct thread *end = process->threads + process->thread_count;

	for (const struct thread *thread = process->threads; thread < end; thread++)
		if (!is_device_log(thread))
			read_host(devices, tree, thread);
	vector_sort(&devices->launches, compare_tickets);
	vector_sort(&devices->waits, compare_tickets);
	vector_sort(&devices->marks, compare_marks);
	for (const struct thread *thread = process->threads; thread < end; thread++)
		if (is_device_log(thread))
			read_log(devices, tree, thread);
}
