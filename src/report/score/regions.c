#include "report/score/regions.h"

#include <string.h>

#include "binary/names.h"
#include "filter/load.h"

/* `paradigm` is Score-P's word. Regions of tarry's own have none, and go by their frame. */
static const struct {
	const char *name, *paradigm;
	bool can_be_filtered;
} groups[GROUP_COUNT] = {
	[ALL_GROUP] = { "ALL" },
	[USR_GROUP] = { "USR", NULL, true },
	[COM_GROUP] = { "COM", NULL, true },
	[REST_GROUP] = { "REST" },
	{ "MPI", "mpi" },
	{ "OMP", "openmp" },
	{ "PTHREAD", "pthread" },
	{ "SHMEM", "shmem" },
	{ "IO", "io" },
	{ "MEMORY", "memory" },
	{ "LIB", "libwrap", true },
	{ "CUDA", "cuda", true },
	{ "HIP", "hip", true },
	{ "OPENCL", "opencl", true },
	{ "OPENACC", "openacc", true },
	{ "KOKKOS", "kokkos", true },
	{ "GPU", "gpu" },
	{ "SCOREP", "measurement" },
};

const char *group_name(unsigned group)
{
	return groups[group].name;
}

static unsigned group_called(const char *paradigm)
{
	for (unsigned group = 0; group < GROUP_COUNT; group++)
		if (groups[group].paradigm && strcasecmp(groups[group].paradigm, paradigm) == 0)
			return group;
	return USR_GROUP;
}

static unsigned group_of(const struct tree *tree, const struct frame *frame,
			 const struct region *region)
{
	static const char *const words[PARADIGM_COUNT] = {
		[PARADIGM_MPI] = "mpi",		[PARADIGM_OPENMP] = "openmp",
		[PARADIGM_PTHREAD] = "pthread", [PARADIGM_GPU_CALL] = "gpu",
		[PARADIGM_GPU_WORK] = "gpu",
	};
	unsigned group = region ? group_called(tree_text(tree, region->paradigm)) : USR_GROUP;

	if (group != USR_GROUP)
		return group;
	return group_called(frame_is_team_or_task(tree, frame) ? "openmp" : words[frame->paradigm] ?: "");
}

struct finder {
	struct score *score;
	const struct result *result;
	const struct region **described; /* by frame */
	struct map rows;		 /* (name and file, symbol) -> index, plus 1 */
};

/* An inlined copy of a function shares the row of its real one. */
static uint32_t row_of(struct finder *finder, frame_id id)
{
	const struct tree *tree = &finder->result->tree;
	const struct frame *frame = &tree->frames.items[id];
	const struct region *region = finder->described[id];
	string_id symbol = region ? region->mangled_name : 0;
	uint64_t *number = map_slot(&finder->rows, map_pair(frame->name, frame->file), symbol);

	if (!*number) {
		const char *name = tree_text(tree, frame->name);
		vector_push(&finder->score->rows,
			    (struct score_row){
				    finder->result->facts.is_profile
					    ? text_copy(name)
					    : name_for_filters(tree_text(tree, symbol), name),
				    tree_text(tree, symbol), tree_text(tree, frame->file),
				    .group = group_of(tree, frame, region) });
		*number = finder->score->rows.count;
	}
	return *number - 1;
}

/* Samples may find an instrumented function at more paths than its visits are told apart by. */
static bool *find_region_frames(const struct result *result)
{
	bool *is_region = allocate(result->tree.frames.count, sizeof *is_region);
	struct cell_span visits = result_cells(result, METRIC_VISITS);

	vector_each(cell, &visits)
		is_region[result->tree.nodes.items[cell->node].frame] = true;
	vector_each(region, &result->regions)
		is_region[region->frame] |= result->facts.is_profile;
	return is_region;
}

static void find_communication(struct score *score, const struct tree *tree,
			       const struct score_regions *regions)
{
	scoped(free_pointer) bool *communicates = allocate(tree->nodes.count, sizeof *communicates);
	unsigned measurement = group_called("measurement");

	for (node_id node = tree->nodes.count; --node;) {
		struct score_row *row = &score->rows.items[regions->row[node]];
		if (regions->region[node] == node && row->group == USR_GROUP && communicates[node])
			row->group = COM_GROUP;
		communicates[node_parent(tree, node)] |=
			communicates[node] ||
			(row->group > REST_GROUP && row->group != measurement &&
			 regions->region[node] == node);
	}
}

static void add_other_symbols(struct finder *finder, const bool *is_region)
{
	const struct tree *tree = &finder->result->tree;
	scoped(map_release) struct map added = { 0 };

	vector_each(region, &finder->result->regions) {
		if (!is_region[region->frame] || !region->mangled_name ||
		    region->mangled_name == finder->described[region->frame]->mangled_name)
			continue;
		uint32_t index = row_of(finder, region->frame);
		struct score_row *row = &finder->score->rows.items[index];
		const char *symbol = tree_text(tree, region->mangled_name);
		if ((*map_slot(&added, index, region->mangled_name))++)
			continue;
		scoped(free_pointer) char *name = name_for_filters(symbol, row->name);
		vector_push(&row->other_symbols, symbol);
		if (strcmp(name, row->name) != 0) {
			free(row->name);
			row->name =
				text_copy(tree_text(tree, tree->frames.items[region->frame].name));
		}
	}
}

static bool excludes(struct filter filter, const struct score_row *row, const char *symbol)
{
	scoped(free_pointer) char *name = row->other_symbols.count
						  ? name_for_filters(symbol, row->name)
						  : text_copy(row->name);
	scoped(free_pointer) char *file = path_for_filters(row->file);

	return filter_excludes(filter, (struct filter_subject){ file, name, symbol });
}

static void apply_filter(struct score_row *row, struct filter filter)
{
	size_t excluded = excludes(filter, row, row->symbol);

	vector_each(symbol, &row->other_symbols)
		excluded += excludes(filter, row, *symbol);
	row->is_filtered = excluded > row->other_symbols.count;
	row->is_partly_filtered = excluded && !row->is_filtered;
}

void score_regions_find(struct score_regions *regions, struct score *score,
			const struct result *result, struct filter filter)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) bool *is_region = find_region_frames(result);
	struct finder finder = { score, result,
				 allocate(tree->frames.count, sizeof(struct region *)) };

	vector_each(region, &result->regions)
		finder.described[region->frame] = region;
	regions->region = allocate(tree->nodes.count, sizeof *regions->region);
	regions->row = allocate(tree->nodes.count, sizeof *regions->row);
	vector_push(&score->rows, (struct score_row){ text_copy("<outside regions>"), "", "",
						      .group = REST_GROUP });
	for (node_id node = 1; node < tree->nodes.count; node++) {
		struct node own = tree->nodes.items[node];
		regions->region[node] = is_region[own.frame] ? node : regions->region[own.parent];
		regions->row[node] = is_region[own.frame] ? row_of(&finder, own.frame)
							  : regions->row[own.parent];
	}
	find_communication(score, tree, regions);
	add_other_symbols(&finder, is_region);
	vector_each(row, &score->rows)
		if (groups[row->group].can_be_filtered)
			apply_filter(row, filter);
	free(finder.described);
	map_release(&finder.rows);
}

void score_regions_release(struct score_regions *regions)
{
	free(regions->region);
	free(regions->row);
}
