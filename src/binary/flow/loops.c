/*
 * One depth-first search, after Wei, Mao, Zou and Chen ("A New Algorithm for Identifying Loops in
 * Decompilation", 2007). Each block keeps a chain of the headers around it, innermost first. An
 * edge to a block on the search path, or into a loop whose header is on it, weaves that header
 * into the chain. It needs no dominators and takes irreducible loops in its stride.
 */
#include "binary/flow/loops.h"

struct visit {
	struct visit *header;
	struct visit *parent; /* on the search path */
	uint32_t position;    /* on the search path, from 1; 0 when not on it */
	uint32_t next_successor;
	bool seen, is_header;
};

struct search {
	const struct cfg *cfg;
	struct visit *visits;
	VECTOR(uint32_t) preorder;
};

static void weave(struct visit *inner, struct visit *header)
{
	if (!header)
		return;
	while (inner != header && inner->header != header) {
		if (!inner->header || inner->header->position < header->position) {
			struct visit *displaced = inner->header;
			inner->header = header;
			if (!displaced)
				return;
			inner = header;
			header = displaced;
		} else {
			inner = inner->header;
		}
	}
}

static void note_edge_to_seen(struct visit *from, struct visit *to)
{
	if (to->position)
		to->is_header = true;
	/* Passing a header that has left the path means entering its loop from the side. */
	while (to && !to->position)
		to = to->header;
	weave(from, to);
}

static struct visit *enter(struct search *search, uint32_t block, struct visit *parent)
{
	search->visits[block] = (struct visit){ .parent = parent,
						.position = parent ? parent->position + 1 : 1,
						.seen = true };
	vector_push(&search->preorder, block);
	return &search->visits[block];
}

static void search_from(struct search *search, uint32_t root)
{
	for (struct visit *at = enter(search, root, NULL); at;) {
		const struct block *block = &search->cfg->blocks.items[at - search->visits];
		if (at->next_successor == block->successor_count) {
			at->position = 0;
			if (at->parent)
				weave(at->parent, at->header);
			at = at->parent;
			continue;
		}

		uint32_t next = block_successors(search->cfg, block)[at->next_successor++];
		if (search->visits[next].seen)
			note_edge_to_seen(at, &search->visits[next]);
		else
			at = enter(search, next, at);
	}
}

static void number_loops(struct forest *forest, const struct search *search)
{
	uint32_t *innermost = forest->innermost.items;

	vector_each(block, &search->preorder) {
		const struct visit *visit = &search->visits[*block];
		uint32_t around =
			visit->header ? innermost[visit->header - search->visits] : NO_LOOP;
		uint32_t depth = forest->loops.items[around].depth + 1;
		innermost[*block] = around;

		if (visit->is_header && depth <= LOOP_DEPTH_LIMIT) {
			innermost[*block] = forest->loops.count;
			vector_push(&forest->loops, (struct loop){ *block, around, depth });
		}
	}
}

void forest_clear(struct forest *forest)
{
	forest->loops.count = forest->innermost.count = 0;
	vector_push(&forest->loops, (struct loop){ 0 });
}

void forest_find(struct forest *forest, const struct cfg *cfg)
{
	forest_clear(forest);
	if (!cfg->blocks.count)
		return;
	vector_extend(&forest->innermost, cfg->blocks.count);

	struct search search = { cfg, allocate(cfg->blocks.count, sizeof(struct visit)) };
	vector_reserve(&search.preorder, cfg->blocks.count);
	search_from(&search, cfg->entry);
	for (uint32_t block = 0; block < cfg->blocks.count; block++)
		if (!search.visits[block].seen)
			search_from(&search, block);
	number_loops(forest, &search);
	free(search.visits);
	vector_release(&search.preorder);
}

void forest_release(struct forest *forest)
{
	vector_release(&forest->loops);
	vector_release(&forest->innermost);
}

bool loop_holds(const struct forest *forest, uint32_t loop, uint32_t block)
{
	uint32_t around = forest->innermost.items[block];

	while (around > loop)
		around = forest->loops.items[around].parent;
	return around == loop;
}
