/* The events of instrumented functions and named regions. */
#include "import/native/regions.h"

/* More than a sound recording has. */
enum {
	OPEN_REGION_LIMIT = 2048
};

static void emit_lap(struct event_stream *stream, node_id node, enum lap_kind kind, uint64_t ns)
{
	struct event *event = emit(stream, EVENT_REGION_TIME);

	stream->lap_end = stream->records;
	stream->timed_region = kind == LAP_BEGINS ? node : ROOT_NODE;
	event->node = node;
	event->role = kind;
	event->duration = ns;
}

void emit_region_time(struct event_stream *stream, const uint64_t *field)
{
	const struct thread *thread = stream->thread;

	if (field[2] <= LAP_BEGINS)
		emit_lap(stream,
			 field[1] ? thread->targets[thread_path_index(thread, field[1])].node
				  : ROOT_NODE,
			 field[2], tick_clock_span(&stream->clock, field[3]));
}

static void tell(struct event_stream *stream, enum event_kind kind,
		 const struct path_target *region)
{
	if (!region->is_dropped)
		emit(stream, kind)->node = region->node;
}

/* A region may outlast the function that began it. It is then left with that, and entered again. */
static void leave(struct event_stream *stream, const struct path_target *left)
{
	const struct path_target **open = stream->regions.items;
	size_t count = stream->regions.count, depth = count;

	while (depth && open[depth - 1] != left)
		depth--;
	if (!depth)
		return;
	for (size_t i = count; i >= depth; i--)
		tell(stream, EVENT_REGION_LEAVE, open[i - 1]);
	for (size_t i = depth; i < count; i++)
		tell(stream, EVENT_REGION_ENTER, open[i - 1] = open[i]);
	stream->regions.count--;
}

void emit_region_step(struct event_stream *stream, const struct path_target *step)
{
	if (stream->records > stream->lap_end + 1)
		emit_lap(stream, stream->stepped_into, LAP_REST, 0);
	emit_lap(stream, stream->stepped_into = step->node, LAP_BEGINS, 0);
	if (step->path_role == PATH_REGION_EXIT) {
		leave(stream, &stream->thread->targets[step->left_path]);
	} else if (stream->regions.count < OPEN_REGION_LIMIT) {
		vector_push(&stream->regions, step);
		tell(stream, EVENT_REGION_ENTER, step);
	}
}

node_id timed_node(const struct event_stream *stream, const struct path_target *place)
{
	const struct tree *tree = stream->tree;
	node_id region = stream->timed_region, callee = place->is_code ? place->timed_function : 0;

	return region && callee && node_function(tree, node_parent(tree, callee)) == region
		       ? region
		       : sampled_node(stream, place);
}

void leave_regions(struct event_stream *stream)
{
	stream->timed_region = stream->stepped_into = ROOT_NODE;
	while (stream->regions.count)
		tell(stream, EVENT_REGION_LEAVE, stream->regions.items[--stream->regions.count]);
}
