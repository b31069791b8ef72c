/*
 * A recorded path below a named region repeats the stack:
 *
 *     main > a.c:5 > "setup" > main > a.c:7 > read      becomes      main > "setup" > a.c:7 > read
 *
 * The region's *anchor* is the deepest code that all those stacks share with its beginning and its
 * end. So it does not matter whether the program began it through helpers of its own.
 */
#include "import/native/regions.h"
#include "import/signature.h"

/* What is known of one node of the recorded tree. */
struct place {
	node_id region; /* the innermost at or above it, or ROOT_NODE */
	node_id stack;	/* its stack alone, as a node of `stacks` */
	node_id anchor; /* of a region: likewise */
	node_id folded;
	bool is_evidence, is_wanted, is_broken;
};

struct folding {
	struct tree *tree;
	struct tree stacks; /* nodes only; their frames are those of `tree` */
	struct place *places;
	string_id region_module;
};

static bool is_api(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return starts_with(name, "tarry_") || starts_with(name, "tarry::") ||
	       starts_with(name, "nvtx");
}

node_id outside_api(const struct tree *tree, node_id node)
{
	while (is_api(tree, node_frame(tree, node_function(tree, node))))
		node = node_parent(tree, node_function(tree, node));
	return node;
}

static const struct frame *stack_frame(const struct folding *folding, node_id stack)
{
	return &folding->tree->frames.items[folding->stacks.nodes.items[stack].frame];
}

/* Inside a parallel region or task, stacks start at its body. */
static node_id stack_base(const struct folding *folding, node_id stack)
{
	while (stack && !frame_is_team_or_task(folding->tree, stack_frame(folding, stack)))
		stack = node_parent(&folding->stacks, stack);
	return stack;
}

static void find_stacks(struct folding *folding)
{
	const struct tree *tree = folding->tree;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct place *parent = &folding->places[node_parent(tree, node)];
		const struct frame *frame = node_frame(tree, node);
		struct place *place = &folding->places[node];

		if (frame->module == folding->region_module) {
			place->region = node;
			place->anchor = parent->stack;
			place->stack = stack_base(folding, parent->stack);
			folding->places[node_parent(tree, node)].is_evidence = true;
		} else {
			place->region = parent->region;
			place->stack = tree_child(&folding->stacks, parent->stack,
						  tree->nodes.items[node].frame);
			place->is_broken = parent->is_broken || frame->kind == FRAME_MARKER;
		}
	}
}

static void find_anchors(struct folding *folding)
{
	for (node_id node = 1; node < folding->tree->nodes.count; node++) {
		const struct place *place = &folding->places[node];
		struct place *region = &folding->places[place->region];
		if (place->is_evidence && !place->is_broken && place != region &&
		    place->stack != region->stack)
			region->anchor = node_common_ancestor(&folding->stacks, region->anchor,
							      place->stack);
	}
}

/* The node above a region that has its anchor's stack, but is no line and no part of the API. */
static node_id holder_of(struct folding *folding, node_id region)
{
	const struct tree *tree = folding->tree;
	struct place *place = &folding->places[region];
	node_id node = node_parent(tree, region), outer = folding->places[node].region;

	while (node != outer && folding->places[node].stack > place->anchor)
		node = node_parent(tree, node);
	node = outside_api(tree, node);
	if (node_frame(tree, node)->kind == FRAME_LINE)
		node = node_parent(tree, node);
	if (node != outer)
		place->anchor = folding->places[node].stack;
	return node;
}

static bool is_above_region(const struct folding *folding, const struct place *place)
{
	node_id anchor = folding->places[place->region].anchor;

	return place->region &&
	       node_common_ancestor(&folding->stacks, anchor, place->stack) == place->stack;
}

static void fold(struct folding *folding)
{
	struct tree *tree = folding->tree;
	size_t count = tree->nodes.count;
	scoped(free_pointer) node_id *parents = allocate(count, sizeof *parents);

	for (node_id node = count; --node;) {
		bool is_region = folding->places[node].region == node;
		parents[node] = is_region ? holder_of(folding, node) : node_parent(tree, node);
		folding->places[parents[node]].is_wanted |= folding->places[node].is_wanted;
	}

	scoped(free_pointer) struct node *recorded = take(&tree->nodes.items);
	tree->nodes.count = tree->nodes.capacity = 0;
	vector_push(&tree->nodes, recorded[ROOT_NODE]);
	map_release(&tree->node_ids);
	for (node_id node = 1; node < count; node++) {
		struct place *place = &folding->places[node];
		place->folded = folding->places[parents[node]].folded;
		if (place->is_wanted && (place->region == node || !is_above_region(folding, place)))
			place->folded = tree_child(tree, place->folded, recorded[node].frame);
	}
}

static void note_targets(struct folding *folding, const struct thread *thread)
{
	folding->places[thread->unsampled_node].is_wanted = true;
	for (const struct path_target *target = thread->targets;
	     target < thread->targets + thread->target_count; target++) {
		struct place *place = &folding->places[target->node];
		folding->places[target->sleep_node].is_wanted = true;
		place->is_evidence |= target->is_used;
		place->is_wanted |= target->is_used && target->path_role != PATH_REGION_END;
	}
}

static void move_targets(const struct folding *folding, struct thread *thread)
{
	thread->unsampled_node = folding->places[thread->unsampled_node].folded;
	for (struct path_target *target = thread->targets;
	     target < thread->targets + thread->target_count; target++) {
		target->node = folding->places[target->node].folded;
		target->sleep_node = folding->places[target->sleep_node].folded;
		target->task_node = folding->places[target->task_node].folded;
	}
}

static void mark_timed_functions(const struct tree *tree, struct thread *thread)
{
	struct path_target *end = thread->targets + thread->target_count;
	scoped(map_release) struct map timed = { 0 };

	for (const struct path_target *target = thread->targets; target < end; target++)
		if (target->path_role == PATH_FUNCTION || target->path_role == PATH_HOOKED_FUNCTION)
			*map_slot(&timed, target->node, 0) = true;
	vector_each(record, &thread->kept)
		if (record->kind == RECORD_THROTTLED)
			map_remove(
				&timed,
				thread->targets[thread_path_index(thread, record->field[0])].node,
				0);
	for (struct path_target *target = thread->targets; target < end; target++)
		if (target->is_code && map_find(&timed, node_function(tree, target->node), 0))
			target->timed_function = node_function(tree, target->node);
}

void fold_regions_into_tree(struct experiment *experiment)
{
	struct tree *tree = &experiment->result->tree;
	struct folding folding = { tree,
				   .places = allocate(tree->nodes.count, sizeof(struct place)),
				   .region_module = tree_string(tree, REGION_MODULE) };

	tree_init(&folding.stacks);
	vector_each(thread, &experiment->threads)
		note_targets(&folding, *thread);
	find_stacks(&folding);
	find_anchors(&folding);
	fold(&folding);
	vector_each(thread, &experiment->threads) {
		move_targets(&folding, *thread);
		mark_timed_functions(tree, *thread);
	}
	tree_release(&folding.stacks);
	free(folding.places);
}
