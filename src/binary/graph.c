#include "binary/internals.h"
#include "binary/structure.h"

static bool starts_loop(const struct forest *forest, uint32_t block)
{
	uint32_t loop = forest->innermost.items[block];

	return loop != NO_LOOP && forest->loops.items[loop].header == block;
}

static void add_block(struct function_graph *graph, const struct machine_function *machine,
		      uint32_t number)
{
	const struct forest *forest = &machine->forest;
	const struct block *block = &machine->cfg.blocks.items[number];
	const struct instruction *code = machine->body.instructions.items;
	struct address_range range = { code[block->first].address,
				       code[block->last].address + code[block->last].size };

	vector_push(&graph->blocks, (struct graph_block){ range, starts_loop(forest, number) });
	for (uint32_t i = 0; i < block->successor_count; i++) {
		uint32_t to = block_successors(&machine->cfg, block)[i];
		bool closes_loop = starts_loop(forest, to) &&
				   loop_holds(forest, forest->innermost.items[to], number);
		vector_push(&graph->edges, (struct graph_edge){ number, to, closes_loop });
	}
}

void binary_graph(struct binary *binary, uint64_t address, struct function_graph *graph)
{
	const struct outline *outline = binary_outline_at(binary, address);
	const struct machine_function *machine = &binary->analyzer.machine;
	struct piece piece;

	*graph = (struct function_graph){ 0 };
	if (!outline || !image_piece_at(&binary->image, outline_nodes(outline)->address, &piece))
		return;
	free(analyze_function(&binary->analyzer, &piece));
	analyze_flow(&binary->analyzer);
	for (uint32_t block = 0; block < machine->cfg.blocks.count; block++)
		add_block(graph, machine, block);
	graph->guessed = machine->cfg.guessed;
}

void function_graph_release(struct function_graph *graph)
{
	vector_release(&graph->blocks);
	vector_release(&graph->edges);
}
