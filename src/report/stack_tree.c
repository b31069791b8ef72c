#include "report/stack_tree.h"

#include <string.h>

#include "base/amounts.h"
#include "model/ranges.h"

enum {
	LONGEST_CYCLE = 8,
	LEAST_FOLDED_TURNS = 5,
	SHOWN_RANGES = 8
};

void stack_tree_init(struct stack_tree *stacks)
{
	*stacks = (struct stack_tree){ 0 };
	tree_init(&stacks->tree);
}

void stack_tree_release(struct stack_tree *stacks)
{
	tree_release(&stacks->tree);
	vector_release(&stacks->owners);
}

/* A function without a symbol is named after its binary, which then is not said again. */
static frame_id intern(struct tree *tree, struct stack_frame frame)
{
	bool repeats = frame.place && *frame.function == '<' && strstr(frame.function, frame.place);
	string_id name = tree_string(tree, frame.function);
	string_id place = tree_string(tree, repeats ? NULL : frame.place);

	return tree_frame(tree, (struct frame){ name, place, .kind = FRAME_FUNCTION });
}

/* The length of the cycle that `ids` starts with, if it turns often enough to fold; else 0. */
static size_t find_cycle(const frame_id *ids, size_t count, size_t *turns)
{
	for (size_t length = 1; length <= LONGEST_CYCLE; length++) {
		size_t end = length;
		while (end < count && ids[end] == ids[end - length])
			end++;
		*turns = end / length;
		if (*turns >= LEAST_FOLDED_TURNS)
			return length;
	}
	return 0;
}

void stack_tree_add(struct stack_tree *stacks, uint32_t process, uint32_t thread,
		    const stack_frames *frames)
{
	struct tree *tree = &stacks->tree;
	scoped(free_pointer) frame_id *ids = allocate(frames->count + 1, sizeof *ids);
	node_id node = ROOT_NODE;

	for (size_t i = 0; i < frames->count; i++)
		ids[i] = intern(tree, frames->items[i]);
	for (size_t i = 0, turns; i < frames->count;) {
		size_t cycle = find_cycle(ids + i, frames->count - i, &turns);
		for (size_t end = i + MAX(cycle, 1); i < end; i++)
			node = tree_child(tree, node, ids[i]);
		if (!cycle)
			continue;
		scoped(free_pointer) char *fold =
			text_format("<recursion: %s more frames>",
				    count_text((double)(turns - 1) * cycle).text);
		node = tree_child(tree, node, intern(tree, (struct stack_frame){ fold }));
		i += (turns - 1) * cycle;
	}
	if (node == ROOT_NODE)
		node = tree_child(tree, node, intern(tree, (struct stack_frame){ NO_CALL_PATH }));
	vector_push(&stacks->owners, (struct stack_owner){ process, thread, node });
}

/* Who is at or below a node. */
struct branch {
	node_id node;
	range_list processes, threads; /* the latter only if there is one process */
	uint32_t process_count, thread_count, first_thread, depth;
	VECTOR(struct branch *) children;
};

static int compare_owners(const void *left, const void *right)
{
	const struct stack_owner *a = left, *b = right;
	return COMPARE(map_pair(a->process, a->thread), map_pair(b->process, b->thread));
}

/* Helper threads, which all processes have alike, would otherwise stand before the program. */
static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	return COMPARE(a->first_thread > 0, b->first_thread > 0)
		?: COMPARE(a->process_count, b->process_count)
		?: COMPARE(a->thread_count, b->thread_count)
		?: COMPARE(a->processes.items->first, b->processes.items->first)
		?: COMPARE(a->node, b->node);
}

static void count_owner(struct branch *branch, const struct stack_owner *owner, bool lists_threads)
{
	const range_list *known = &branch->processes;

	branch->process_count +=
		!known->count || known->items[known->count - 1].last != owner->process;
	ranges_add(&branch->processes, owner->process);
	if (lists_threads)
		ranges_add(&branch->threads, owner->thread);
	branch->first_thread =
		branch->thread_count++ ? MIN(branch->first_thread, owner->thread) : owner->thread;
}

static struct branch *gather_branches(struct stack_tree *stacks, bool lists_threads)
{
	const struct tree *tree = &stacks->tree;
	struct branch *branches = allocate(tree->nodes.count, sizeof *branches);

	vector_each(owner, &stacks->owners)
		for (node_id node = owner->node; node != ROOT_NODE; node = node_parent(tree, node))
			count_owner(&branches[node], owner, lists_threads);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		struct branch *parent = &branches[node_parent(tree, node)];
		branches[node].node = node;
		branches[node].depth = parent->depth + 1;
		vector_push(&parent->children, &branches[node]);
	}
	return branches;
}

static const char *threads_text(struct document *document, const struct branch *branch)
{
	if (branch->threads.count)
		return document_keep(document, ranges_format(&branch->threads, SHOWN_RANGES));
	if (branch->thread_count > branch->process_count || branch->first_thread)
		return document_format(document, "%u in all", branch->thread_count);
	return NULL;
}

static void add_row(struct document *document, struct block *table, const struct tree *tree,
		    const struct branch *branch, bool lists_processes)
{
	const struct frame *frame = node_frame(tree, branch->node);
	const range_list *processes = &branch->processes;

	table_text(table, lists_processes
				  ? document_keep(document, ranges_format(processes, SHOWN_RANGES))
				  : NULL);
	table_text(table, document_keep(document, ranges_format(processes, SIZE_MAX)));
	table_number(table, branch->depth - 1);
	table_text(table, document_keep(document, text_copy(tree_text(tree, frame->name))));
	table_text(table, document_keep(document, text_copy(tree_text(tree, frame->file))));
	table_text(table, threads_text(document, branch));
	table_number(table, branch->thread_count);
}

void stack_tree_show(struct stack_tree *stacks, struct document *document, const char *key,
		     const char *heading, const char *noun)
{
	const struct column columns[] = {
		{ noun, NULL, COLUMN_TEXT, FOR_PEOPLE },
		{ noun ?: "ranks", NULL, COLUMN_TEXT, FOR_SCRIPTS },
		{ "depth", NULL, COLUMN_DEPTH },
		{ "function", NULL, COLUMN_NAME },
		{ "at", NULL, COLUMN_TEXT },
		{ "threads", NULL, COLUMN_TEXT, FOR_PEOPLE },
		{ "threads", NULL, COLUMN_COUNT, FOR_SCRIPTS },
	};
	size_t count = stacks->owners.count;

	if (!count)
		return;
	vector_sort(&stacks->owners, compare_owners);
	const struct stack_owner *last = &stacks->owners.items[count - 1];
	bool lists_threads = stacks->owners.items->process == last->process && last->thread;
	scoped(free_pointer) struct branch *branches = gather_branches(stacks, lists_threads);
	scoped(vector_release) VECTOR(struct branch *) pending = { 0 };
	struct block *table = document_table(document, BLOCK_TABLE, key, heading);

	table_columns(table, columns, COUNT_OF(columns));
	for (vector_push(&pending, branches); pending.count;) {
		struct branch *branch = pending.items[--pending.count];
		if (branch != branches)
			add_row(document, table, &stacks->tree, branch, noun);
		vector_sort(&branch->children, compare_branches);
		while (branch->children.count)
			vector_push(&pending, branch->children.items[--branch->children.count]);
	}
	for (size_t i = 0; i < stacks->tree.nodes.count; i++) {
		vector_release(&branches[i].processes);
		vector_release(&branches[i].threads);
		vector_release(&branches[i].children);
	}
}
