#include "export/slices.h"

#include "base/progress.h"

enum {
	BATCH = 256
};

struct walk {
	const struct outline *outline;
	const struct slice_handler *handler;
	void *context;
	uint64_t known_until; /* the open slices are right up to here */
	node_id current;      /* the innermost open slice */
	node_path entered, descent;
};

static void move_to(struct walk *walk, node_id node, uint64_t ticks)
{
	const struct tree *tree = &walk->outline->tree;
	node_id shared = node_common_ancestor(tree, walk->current, node);

	for (; walk->current != shared; walk->current = node_parent(tree, walk->current))
		walk->handler->end(walk->context, ticks);
	for (walk->current = node; node != shared; node = node_parent(tree, node))
		vector_push(&walk->descent, node);
	while (walk->descent.count)
		walk->handler->begin(walk->context, ticks,
				     node_frame(tree, walk->descent.items[--walk->descent.count]));
}

static node_id innermost_entered(const struct walk *walk)
{
	return walk->entered.count ? walk->entered.items[walk->entered.count - 1] : ROOT_NODE;
}

static bool is_inside_entered(const struct walk *walk, node_id node)
{
	node_id open = innermost_entered(walk);

	return node_common_ancestor(&walk->outline->tree, open, node) == open;
}

/* Of the time since the last sample or call, only what both paths share is known. */
static void enter(struct walk *walk, node_id node, uint64_t ticks)
{
	node_id caller = node_parent(&walk->outline->tree, node);
	node_id shared = node_common_ancestor(&walk->outline->tree, walk->current, caller);

	if (is_inside_entered(walk, shared))
		move_to(walk, shared, walk->known_until);
	move_to(walk, caller, ticks);
	move_to(walk, node, ticks);
	vector_push(&walk->entered, node);
}

/* Until something says otherwise, the thread stays in the caller. */
static void leave(struct walk *walk, uint64_t ticks)
{
	if (!walk->entered.count)
		return;
	node_id left = walk->entered.items[--walk->entered.count];
	node_id caller = node_parent(&walk->outline->tree, left);

	move_to(walk, is_inside_entered(walk, caller) ? caller : innermost_entered(walk), ticks);
}

static void follow(void *context, const struct event *event)
{
	struct walk *walk = context;
	const node_id *node_of = walk->outline->node_of;

	walk->known_until = MIN(walk->known_until, event->ticks); /* the start is a rounded one */
	switch (event->kind) {
	case EVENT_ENTER:
	case EVENT_TEAM_BEGIN:
	case EVENT_TASK_BEGIN:
	case EVENT_REGION_ENTER:
		enter(walk, node_of[event->node], event->ticks);
		break;
	case EVENT_LEAVE:
	case EVENT_TEAM_END:
	case EVENT_TASK_END:
	case EVENT_REGION_LEAVE:
		leave(walk, event->ticks);
		break;
	case EVENT_SAMPLE:
		if (event->role != SAMPLE_TAKEN && event->role != SAMPLE_BLOCKED)
			return;
		if (is_inside_entered(walk, node_of[event->node]))
			move_to(walk, node_of[event->node], walk->known_until);
		break;
	case EVENT_POLLS:
		enter(walk, node_of[event->node],
		      MIN(MAX(event->polls.first_ticks, walk->known_until), event->ticks));
		leave(walk, event->ticks);
		break;
	case EVENT_COUNT:
	case EVENT_REGION_TIME:
	case EVENT_BRIEF_WAITS:
		return;
	default:
		walk->handler->other(walk->context, event);
	}
	walk->known_until = event->ticks;
}

void slices_walk(struct trace *trace, const struct outline *outline, location_id location,
		 const struct slice_handler *handler, void *context)
{
	const struct location *where = &trace->result->locations.items[location];
	struct walk walk = { outline, handler, context,
			     trace->start_ticks +
				     (uint64_t)(where->begin * trace->ticks_per_second) };

	events_walk(trace, location, follow, &walk);
	move_to(&walk, ROOT_NODE, walk.known_until);
	vector_release(&walk.entered);
	vector_release(&walk.descent);
}

void events_walk(struct trace *trace, location_id location,
		 void (*visit)(void *context, const struct event *event), void *context)
{
	struct event_stream *stream = trace->open(trace, location);
	struct event events[BATCH];

	for (size_t count; (count = trace->read(stream, events, BATCH)); progress_advance(count))
		for (size_t i = 0; i < count; i++)
			visit(context, &events[i]);
	trace->close(stream);
}
