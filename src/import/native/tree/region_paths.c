/* The nodes that the paths of instrumented functions, regions and metrics stand for. */
#include "base/text_buffer.h"
#include "binary/names.h"
#include "filter/load.h"
#include "import/listing.h"
#include "import/native/regions.h"

enum verdict {
	UNDECIDED,
	KEPT,
	DROPPED
};

struct recorded_filter {
	text_buffer rules;
	uint32_t module; /* that it applies to; 0 for all */
};

static bool is_function(const struct path *path)
{
	return path->name &&
	       (path->module == PATH_FUNCTION || path->module == PATH_HOOKED_FUNCTION);
}

/* The path that is an address in the function, or NULL. */
static struct path *code_of(const struct thread *thread, const struct path *function)
{
	struct path *code = &thread->paths.items[function->details[0]];

	return function->details[0] >= FIRST_RECORDED_PATH && !code->name ? code : NULL;
}

void region_paths_announce(struct thread *thread)
{
	vector_each(path, &thread->paths)
		if (is_function(path) && code_of(thread, path))
			code_of(thread, path)->needed = true;
	vector_each(record, &thread->kept)
		if (record->kind == RECORD_FILTER && record->field[2])
			thread->paths.items[thread_path_index(thread, record->field[2])].needed =
				true;
}

static void add_filter(struct region_paths *regions, struct recorded_filter *filter)
{
	uint64_t hash = hash_bytes(0, filter->rules.items, filter->rules.count);

	if ((*map_slot(&regions->filter_indices, hash >> 1, filter->module))++)
		vector_release(&filter->rules);
	else
		vector_push(&regions->filters, *filter);
	*filter = (struct recorded_filter){ 0 };
}

static void gather_filters(struct region_paths *regions, const struct thread *thread)
{
	struct recorded_filter filter = { 0 };

	vector_each(record, &thread->kept) {
		if (record->kind != RECORD_FILTER || !record->blob_size)
			continue;
		if (record->field[0] != filter.rules.count)
			filter.rules.count = 0;
		buffer_add(&filter.rules, (const char *)record->blob, record->blob_size);
		if (filter.rules.count != record->field[1])
			continue;
		const struct path *binary =
			&thread->paths.items[thread_path_index(thread, record->field[2])];
		filter.module = record->field[2] && !binary->name ? binary->module : 0;
		add_filter(regions, &filter);
	}
	vector_release(&filter.rules);
}

void region_paths_prepare(struct region_paths *regions, struct code *code, struct thread *thread)
{
	gather_filters(regions, thread);
	vector_each(path, &thread->paths) {
		const struct path *place = is_function(path) ? code_of(thread, path) : NULL;
		if (place)
			code->modules.items[place->module].sites.items[place->site].wants_symbol =
				true;
	}
}

static enum verdict judge(const struct region_paths *regions, const struct tree *tree,
			  uint32_t module, const struct frame *function, const char *symbol)
{
	scoped(free_pointer) char *plain = name_without_suffixes(symbol);
	scoped(free_pointer) char *name = name_for_filters(plain, tree_text(tree, function->name));
	scoped(free_pointer) char *file = path_for_filters(tree_text(tree, function->file));

	if (name_is_openmp_body(symbol))
		return DROPPED;
	vector_each(known, &regions->filters) {
		struct filter filter = { (const uint8_t *)known->rules.items, known->rules.count };
		if ((!known->module || known->module == module) &&
		    filter_excludes(filter, (struct filter_subject){ file, name, plain }))
			return DROPPED;
	}
	return KEPT;
}

/* Overloads that no line tells apart share a frame, which is then listed for each. */
static void list_region(struct region_paths *regions, struct result *result, frame_id frame,
			const char *symbol)
{
	struct tree *tree = &result->tree;
	scoped(free_pointer) char *plain = name_without_suffixes(symbol ?: "");
	string_id mangled_name = tree_string(tree, plain);

	if ((*map_slot(&regions->listed_frames, frame, mangled_name))++)
		return;
	vector_push(&result->regions,
		    (struct region){ frame, mangled_name,
				     tree_string(tree, symbol ? "compiler" : "user"),
				     tree_string(tree, "function") });
}

/* Without debug information, a function that was inlined with its hooks has no frame yet. */
static node_id function_node(struct tree *tree, node_id site, struct frame function, node_id host)
{
	node_id node = node_function(tree, site);

	while (node_frame(tree, node)->name != function.name &&
	       node_frame(tree, node)->kind == FRAME_INLINED)
		node = node_function(tree, node_parent(tree, node));
	if (node_frame(tree, node)->name == function.name)
		return node;
	if (node_frame(tree, node)->kind == FRAME_FUNCTION)
		function.kind = FRAME_INLINED;
	return tree_child(tree, host ?: node, tree_frame(tree, function));
}

static void place_function(struct region_paths *regions, const struct code *code,
			   struct thread *thread, size_t index)
{
	struct result *result = code->experiment->result;
	struct tree *tree = &result->tree;
	const struct path *path = &thread->paths.items[index], *place = code_of(thread, path);
	struct path_target *target = &thread->targets[index];

	if (!place)
		return;
	const struct module *module = &code->modules.items[place->module];
	const struct site *site = &module->sites.items[place->site];
	struct frame function = tree->frames.items[module->frames.items[site->first_frame]];
	const char *symbol = site->symbol ?: "";
	uint64_t *verdict = map_slot(&regions->verdicts, place->module, place->site);

	if (*verdict == UNDECIDED)
		*verdict = path->module == PATH_FUNCTION
				   ? KEPT
				   : judge(regions, tree, place->module, &function, symbol);
	target->is_dropped = *verdict == DROPPED;
	target->node =
		function_node(tree, target->node, function, thread->targets[path->details[1]].node);
	if (!target->is_dropped)
		list_region(regions, result, tree->nodes.items[target->node].frame, symbol);
}

void region_path_place(struct region_paths *regions, const struct code *code, struct thread *thread,
		       size_t index, node_id parent, frame_id frame)
{
	struct result *result = code->experiment->result;
	const struct path *path = &thread->paths.items[index];
	struct path_target *target = &thread->targets[index];
	string_id name = result->tree.frames.items[frame].name;

	regions->are_present = true;
	target->node = parent;
	target->path_role = path->module;
	if (is_function(path)) {
		place_function(regions, code, thread, index);
	} else if (path->module == PATH_REGION) {
		frame = tree_frame(
			&result->tree,
			(struct frame){ name, .module = tree_string(&result->tree, REGION_MODULE),
					.kind = FRAME_FUNCTION });
		target->node = tree_child(&result->tree, parent, frame);
		list_region(regions, result, frame, NULL);
	} else if (path->module == PATH_PAUSE) {
		target->node = tree_child(&result->tree, parent, frame);
	} else if (path->module == PATH_REGION_EXIT) {
		target->left_path = path->details[0];
	} else if (path->module == PATH_METRIC) {
		target->node = outside_api(&result->tree, parent);
		target->metric_name = name;
	}
}

static bool lacks_symbols(const struct module *module)
{
	vector_each(site, &module->sites)
		if (site->wants_symbol && !site->symbol)
			return !module->missing && !module->failure;
	return false;
}

void warn_of_stripped_binaries(const struct code *code)
{
	scoped(name_list_release) struct name_list stripped = { 0 };

	vector_each(module, &code->modules)
		if (*module->path && lacks_symbols(module))
			name_list_add(&stripped, module->file_name);
	warn_of_names(code->experiment->result, &stripped,
		      "Instrumented functions have no names where their binary is stripped (keep "
		      "its symbols, or a separate debug file)");
}

void region_paths_release(struct region_paths *regions)
{
	vector_each(filter, &regions->filters)
		vector_release(&filter->rules);
	vector_release(&regions->filters);
	map_release(&regions->filter_indices);
	map_release(&regions->verdicts);
	map_release(&regions->listed_frames);
}
