#include "analysis/compare/union_tree.h"

#include <string.h>

/* A frame that is named by its place in a function. */
struct landmark {
	frame_id frame;
	uint64_t position; /* the line, or without one the address */
	int64_t offset;	   /* of the line from the function's first */
	uint64_t text;	   /* a hash of its source; 0 if unknown */
};

struct landmark_list {
	struct landmark *items;
	size_t count, capacity;
};

/* The landmarks of one kind in one function of the run that is being added. */
struct family {
	frame_id function; /* in the union */
	uint64_t stem;
	struct landmark_list members;
};

struct addition {
	struct union_tree *all;
	const struct tree *from;
	struct map texts;      /* (file, line) -> hash */
	struct map family_ids; /* as `families` of the union */
	VECTOR(struct family) families;
	struct map
		frames; /* (function in the union, landmark's frame here) -> frame in the union */
};

enum {
	/* How sure each likeness makes a pair. */
	LIKENESS_ORDER = 1,
	LIKENESS_PLACE = 4,
	LIKENESS_TEXT = 16,
	/* Only landmarks this close in the order are tried, which keeps the work linear. */
	REACH = 64,
};

void union_tree_release(struct union_tree *all)
{
	vector_each(list, &all->landmarks)
		vector_release(list);
	vector_release(&all->landmarks);
	map_release(&all->functions);
	map_release(&all->families);
}

static void addition_release(struct addition *addition)
{
	vector_each(family, &addition->families)
		vector_release(&family->members);
	vector_release(&addition->families);
	map_release(&addition->texts);
	map_release(&addition->family_ids);
	map_release(&addition->frames);
}

/* Where the line or address begins in a landmark's name; NULL for any other frame. */
static const char *position_in(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name), *colon = strrchr(name, ':');
	char *end = NULL;

	if (colon && frame->line && strtoul(colon + 1, &end, 10) == frame->line && !*end)
		return colon + 1;
	return frame_is_inside_function(frame) ? strstr(name, "0x") : NULL;
}

static frame_id function_in_union(struct addition *addition, const struct frame *frame)
{
	struct tree *tree = addition->all->tree;
	string_id name = tree_string(tree, tree_text(addition->from, frame->name));
	uint64_t *known = map_slot(&addition->all->functions, name, 0);

	if (!*known)
		*known = tree_copy_frame(tree, addition->from, *frame);
	return *known;
}

static void note_landmark(struct addition *addition, frame_id function, uint32_t first_line,
			  frame_id id)
{
	if (map_find(&addition->frames, function, id))
		return;
	map_slot(&addition->frames, function, id);

	const struct frame *frame = &addition->from->frames.items[id];
	const char *name = tree_text(addition->from, frame->name);
	const char *position = position_in(addition->from, frame);
	const uint64_t *text = map_find(&addition->texts, frame->file, frame->line);
	uint64_t stem = hash_bytes(0, name, position - name);
	uint64_t *index = map_slot(&addition->family_ids, function, stem);

	if (!*index) {
		vector_push(&addition->families, (struct family){ function, stem });
		*index = addition->families.count;
	}
	uint64_t number = strtoull(position, NULL, 0);
	vector_push(
		&addition->families.items[*index - 1].members,
		(struct landmark){ id, number, (int64_t)(number - first_line), text ? *text : 0 });
}

static int compare_positions(const void *left, const void *right)
{
	return COMPARE(((const struct landmark *)left)->position,
		       ((const struct landmark *)right)->position);
}

/* A loop may have been rewritten, but two lines with nothing in common are not one. */
static uint32_t likeness(const struct landmark *a, const struct landmark *b, bool are_lines)
{
	bool same_place = a->offset == b->offset || a->position == b->position;

	return LIKENESS_TEXT * (a->text && a->text == b->text) + LIKENESS_PLACE * same_place +
	       (a->offset == b->offset) + LIKENESS_ORDER * !are_lines;
}

/* The end of a chain of pairs that keeps the order of both lists. */
struct pair {
	uint32_t known, added, previous;
	uint64_t score;
};

/*
 * Returns, by member of `added`, the index + 1 of its partner in `known`: the heaviest chain, found
 * with a Fenwick tree of the best chain that ends before each of `known`.
 */
static uint32_t *pair_in_order(const struct landmark_list *known, const struct landmark_list *added,
			       bool are_lines)
{
	scoped(vector_release) VECTOR(struct pair) pairs = { 0 };
	scoped(free_pointer) uint32_t *best = allocate(known->count + 1, sizeof *best);
	uint32_t *partners = allocate(added->count, sizeof *partners), last = 0;
	size_t centre = 0;

	vector_extend(&pairs, 1);
	for (uint32_t a = 0; a < added->count; a++) {
		while (centre < known->count &&
		       known->items[centre].offset < added->items[a].offset)
			centre++;
		/* Backwards, so that no chain takes two pairs of this member. */
		for (size_t k = MIN(centre + REACH, known->count); k-- && k + REACH >= centre;) {
			uint32_t score = likeness(&known->items[k], &added->items[a], are_lines);
			uint32_t before = 0;
			if (!score)
				continue;
			for (size_t i = k; i; i &= i - 1)
				if (pairs.items[best[i]].score > pairs.items[before].score)
					before = best[i];
			struct pair pair = { k, a, before, pairs.items[before].score + score };
			for (size_t i = k + 1; i <= known->count; i += i & -i)
				if (pair.score > pairs.items[best[i]].score)
					best[i] = pairs.count;
			if (pair.score > pairs.items[last].score)
				last = pairs.count;
			vector_push(&pairs, pair);
		}
	}
	for (; last; last = pairs.items[last].previous)
		partners[pairs.items[last].added] = pairs.items[last].known + 1;
	return partners;
}

/* Another landmark may have moved to the line that this one had. */
static frame_id new_landmark(struct addition *addition, const struct landmark *landmark,
			     const struct landmark_list *known)
{
	struct tree *tree = addition->all->tree;
	frame_id id = tree_copy_frame(tree, addition->from,
				      addition->from->frames.items[landmark->frame]);

	if (!known->count ||
	    !bsearch(landmark, known->items, known->count, sizeof *landmark, compare_positions))
		return id;
	struct frame apart = tree->frames.items[id];
	scoped(free_pointer) char *name =
		text_format("%s (other build)", tree_text(tree, apart.name));
	apart.name = tree_string(tree, name);
	return tree_frame(tree, apart);
}

static void pair_family(struct addition *addition, struct family *family)
{
	struct union_tree *all = addition->all;
	uint64_t *index = map_slot(&all->families, family->function, family->stem);

	if (!*index) {
		vector_extend(&all->landmarks, all->landmarks.count + 1);
		*index = all->landmarks.count;
	}
	struct landmark_list *known = &all->landmarks.items[*index - 1];
	bool are_lines =
		addition->from->frames.items[family->members.items->frame].kind == FRAME_LINE;

	vector_sort(&family->members, compare_positions);
	scoped(free_pointer) uint32_t *partners = pair_in_order(known, &family->members, are_lines);
	vector_each(member, &family->members) {
		uint32_t partner = partners[member - family->members.items];
		uint64_t *frame = map_slot(&addition->frames, family->function, member->frame);
		*frame = partner ? known->items[partner - 1].frame
				 : new_landmark(addition, member, known);
		member->frame = *frame;
	}
	vector_each(member, &family->members)
		if (!partners[member - family->members.items])
			vector_push(known, *member);
	vector_sort(known, compare_positions);
}

static void hash_source_lines(struct addition *addition, const struct result *result)
{
	vector_each(line, &result->source_lines) {
		const char *text = tree_text(&result->tree, line->text);
		text += strspn(text, " \t");
		*map_slot(&addition->texts, line->file, line->line) =
			hash_bytes(0, text, strlen(text)) | 1;
	}
}

node_id *union_tree_add(struct union_tree *all, const struct result *result,
			const struct outline *outline)
{
	const struct tree *from = &outline->tree;
	scoped(addition_release) struct addition addition = { all, from };
	/* By frame here: the union's if it is a function, else 0. */
	scoped(free_pointer) frame_id *functions = allocate(from->frames.count, sizeof *functions);
	scoped(free_pointer) frame_id *owners = allocate(from->nodes.count, sizeof *owners);
	node_id *nodes = allocate(from->nodes.count, sizeof *nodes);

	hash_source_lines(&addition, result);
	for (node_id node = 1; node < from->nodes.count; node++) {
		frame_id id = from->nodes.items[node].frame,
			 owner = owners[node_parent(from, node)];
		if (!functions[id] && !position_in(from, node_frame(from, node)))
			functions[id] = function_in_union(&addition, node_frame(from, node));
		owners[node] = functions[id] ? id : owner;
		if (!functions[id])
			note_landmark(&addition, functions[owner], from->frames.items[owner].line,
				      id);
	}
	vector_each(family, &addition.families)
		pair_family(&addition, family);
	for (node_id node = 1; node < from->nodes.count; node++) {
		frame_id id = from->nodes.items[node].frame;
		nodes[node] = tree_child(
			all->tree, nodes[node_parent(from, node)],
			functions[id] ?: *map_slot(&addition.frames, functions[owners[node]], id));
	}
	return nodes;
}
