/* Builds the calling-context tree from the threads' paths, less the frames that tell nothing. */
#include "import/bounds.h"
#include "import/libc_names.h"
#include "import/mpi_names.h"
#include "import/native/devices/devices.h"
#include "import/native/regions.h"
#include "import/native/tree/code.h"
#include "import/native/tree/constructs.h"
#include "import/native/tree/unsampled_threads.h"

#define LOST_MARKER "<call path lost>"

/* What becomes of one path. */
struct plan {
	uint32_t shown_parent; /* the nearest path above it that appears in the tree */
	frame_id frame;	       /* of a named path */
	bool hidden;	       /* from its children; a sample in it still shows it */
	bool starting;	       /* nothing but start-up code has run so far */
	bool outermost;	       /* no code is above it */
	bool in_runtime;       /* of OpenMP, or in what that calls of libc and the kernel */
	bool broken, guessed;
};

struct builder {
	struct code code;
	struct routines routines;
	struct region_paths regions;
	struct tree *tree;
	struct run_facts *facts;
	const struct path *paths; /* of the thread in hand */
	VECTOR(struct plan) plans;
	bool has_static_openmp;
};

static const struct module *module_of(const struct builder *builder, const struct path *path)
{
	return &builder->code.modules.items[path->module];
}

static const char *frame_name(const struct builder *builder, frame_id frame)
{
	return tree_text(builder->tree, builder->tree->frames.items[frame].name);
}

static frame_id function_of(const struct builder *builder, const struct path *path)
{
	const struct module *module = module_of(builder, path);
	return module->frames.items[module->sites.items[path->site].first_frame];
}

static const char *function_name(const struct builder *builder, const struct path *path)
{
	return frame_name(builder, function_of(builder, path));
}

/* A Java method stands under its caller, not under the JVM's ways of calling it. */
static uint32_t skip_jvm(const struct builder *builder, uint32_t index)
{
	while (index >= FIRST_RECORDED_PATH && !builder->paths[index].name &&
	       module_of(builder, &builder->paths[index])->kind == MODULE_JVM)
		index = builder->plans.items[index].shown_parent;
	return index;
}

static bool names_construct(const struct path *path)
{
	return path->name && is_construct(path->module);
}

static void hide_in_runtime(const struct builder *builder, struct plan *plan)
{
	plan->frame = runtime_frame(builder->tree);
	plan->hidden = plan->in_runtime = true;
}

static void plan_code(struct builder *builder, const struct path *path, struct plan *plan)
{
	const struct plan *parent = &builder->plans.items[path->parent];
	const struct module *module = module_of(builder, path);
	const char *function = function_name(builder, path);

	if (module->kind == MODULE_JAVA)
		plan->shown_parent = skip_jvm(builder, plan->shown_parent);
	builder->has_static_openmp |=
		module->kind == MODULE_PLAIN &&
		(!strcmp(function, "GOMP_parallel") || !strcmp(function, "gomp_thread_start"));
	if (module->kind == MODULE_OPENMP ||
	    (parent->in_runtime && module->kind == MODULE_C_LIBRARY)) {
		hide_in_runtime(builder, plan);
		/* The frame that calls a body may seem to call libc, after a tail call. */
		const struct path *above = &builder->paths[path->parent];
		plan->in_runtime =
			!names_construct(above) && !(above->name && above->module == PATH_REGION);
		return;
	}
	/* Whatever calls this is _start, though a stripped program does not say so. */
	if (parent->outermost && module->kind == MODULE_C_LIBRARY &&
	    strstr(function, "_start_main")) {
		plan->shown_parent = parent->shown_parent;
		plan->hidden = plan->starting = true;
		return;
	}
	plan->outermost = parent->starting && (path->parent == ROOT_PATH || parent->frame);
	plan->hidden =
		module->kind == MODULE_TARRY ||
		(parent->starting && libc_starts_up(function, module->kind == MODULE_C_LIBRARY));
	plan->starting = parent->starting && plan->hidden;
}

/* A call stands under its caller, not under the library's entry point for some language. */
static uint32_t skip_bindings(const struct builder *builder, uint32_t index, const char *call,
			      enum module_kind library,
			      bool (*is_binding_of)(const char *function, const char *call))
{
	for (; index >= FIRST_RECORDED_PATH; index = builder->plans.items[index].shown_parent) {
		const struct path *path = &builder->paths[index];
		if (path->name || (module_of(builder, path)->kind != library &&
				   !is_binding_of(function_name(builder, path), call)))
			break;
	}
	return index;
}

static struct frame plan_construct(const struct builder *builder, const struct path *path,
				   struct plan *plan, string_id place)
{
	const struct path *code = &builder->paths[path->parent];
	struct frame line = { 0 };

	if (path->parent >= FIRST_RECORDED_PATH && !code->name) {
		const struct module *module = module_of(builder, code);
		const struct site *site = &module->sites.items[code->site];
		line = builder->tree->frames.items[module->frames.items[site->first_frame +
									site->frame_count - 1]];
		plan->shown_parent = builder->plans.items[path->parent].shown_parent;
	}
	return construct_frame(builder->tree, path->module, tree_text(builder->tree, place), line);
}

/* A barrier that no code calls takes its place in the source from its region. */
static struct frame plan_wait(const struct builder *builder, const struct path *path,
			      const struct plan *plan, string_id name)
{
	struct frame frame = { name,
			       .kind = path->module == PATH_IDLE ? FRAME_MARKER : FRAME_FUNCTION,
			       .paradigm = paradigm_of_wait(path->module) };

	if (names_construct(&builder->paths[plan->shown_parent])) {
		const struct frame *construct =
			&builder->tree->frames
				 .items[builder->plans.items[plan->shown_parent].frame];
		frame.file = construct->file;
		frame.line = construct->line;
	}
	return frame;
}

static void plan_named(const struct builder *builder, const struct path *path, struct plan *plan)
{
	struct frame frame = { .kind = FRAME_MARKER };

	frame.name = string_pool_add_bytes(&builder->tree->strings, (const char *)path->name,
					   strnlen((const char *)path->name, path->name_size));
	if (is_construct(path->module))
		frame = plan_construct(builder, path, plan, frame.name);
	else if (is_about_threads(path->module))
		frame = plan_wait(builder, path, plan, frame.name);
	if (builder->plans.items[path->parent].in_runtime &&
	    (path->module == PATH_SYSTEM || frame.paradigm == PARADIGM_PTHREAD)) {
		hide_in_runtime(builder, plan);
		return;
	}
	switch (path->module) {
	case PATH_MPI_CALL:
		frame.kind = FRAME_FUNCTION;
		frame.paradigm = PARADIGM_MPI;
		plan->shown_parent = skip_bindings(builder, plan->shown_parent,
						   tree_text(builder->tree, frame.name), MODULE_MPI,
						   mpi_is_binding_of);
		break;
	case PATH_CUDA_CALL:
	case PATH_OPENCL_CALL:
	case PATH_OPENACC_CALL:
	case PATH_OPENMP_TARGET_CALL:
		frame.kind = FRAME_FUNCTION;
		frame.paradigm = PARADIGM_GPU_CALL;
		frame.module = device_model_module(builder->tree, model_of_call(path->module));
		plan->shown_parent = skip_bindings(builder, plan->shown_parent,
						   tree_text(builder->tree, frame.name),
						   MODULE_OFFLOADING, is_inside_device_call);
		break;
	case PATH_REGION: /* stacks start over below it */
		plan->starting = true;
		plan->broken = plan->guessed = false;
		break;
	case PATH_BROKEN_STACK:
		plan->broken = true;
		break;
	case PATH_GUESSED_STACK:
		plan->guessed = true;
		plan->starting = builder->plans.items[path->parent].starting;
		break;
	case PATH_SYSTEM:
		frame.kind = FRAME_FUNCTION;
		frame.module = tree_string(builder->tree, KERNEL_MODULE);
		break;
	case PATH_OWN_WORK:
		frame.paradigm = PARADIGM_TARRY;
		break;
	default:
		break;
	}
	plan->frame = tree_frame(builder->tree, frame);
}

static frame_id marker(struct tree *tree, const char *name)
{
	return tree_frame(tree, (struct frame){ tree_string(tree, name), .kind = FRAME_MARKER });
}

static void plan_paths(struct builder *builder, const struct thread *thread)
{
	builder->paths = thread->paths.items;
	builder->plans.count = 0;
	vector_extend(&builder->plans, thread->paths.count);

	struct plan *plans = builder->plans.items;
	plans[ROOT_PATH].starting = true;
	plans[LOST_PATH] =
		(struct plan){ .frame = marker(builder->tree, LOST_MARKER), .broken = true };
	for (size_t i = FIRST_RECORDED_PATH; i < thread->paths.count; i++) {
		const struct path *path = &builder->paths[i];
		const struct plan *parent = &plans[path->parent];

		if (!path->needed)
			continue;
		plans[i].shown_parent = parent->hidden ? parent->shown_parent : path->parent;
		plans[i].broken = parent->broken;
		plans[i].guessed = parent->guessed;
		if (path->name)
			plan_named(builder, path, &plans[i]);
		else
			plan_code(builder, path, &plans[i]);
	}
}

static node_id add_nodes(struct builder *builder, const struct path *path, node_id node)
{
	const struct module *module = module_of(builder, path);
	const struct site *site = &module->sites.items[path->site];

	for (uint32_t i = 0; i < site->frame_count; i++) {
		frame_id frame = module->frames.items[site->first_frame + i];
		node = tree_child(builder->tree, node,
				  i ? frame : body_frame(builder->tree, node, frame));
	}
	return node;
}

static node_id site_of(struct builder *builder, size_t index, node_id parent)
{
	const struct path *path = &builder->paths[index], *body = &builder->paths[path->parent];
	const struct path *opener = &builder->paths[builder->plans.items[index].shown_parent];

	if (path->module == PATH_TASK)
		return task_site(builder->tree, parent);
	if (path->module != PATH_PARALLEL || path->parent < FIRST_RECORDED_PATH || body->name ||
	    (opener->name && !names_construct(opener)))
		return parent;
	return region_site(builder->tree, parent, function_of(builder, body));
}

static void place_path(struct builder *builder, struct thread *thread, size_t index)
{
	const struct path *path = &builder->paths[index];
	const struct plan *plan = &builder->plans.items[index];
	struct path_target *target = &thread->targets[index];
	node_id parent = thread->targets[plan->shown_parent].node;

	target->is_used = path->is_used_itself;
	target->is_place = path->is_place;
	if (path->name && is_about_regions(path->module)) {
		region_path_place(&builder->regions, &builder->code, thread, index, parent,
				  plan->frame);
	} else if (path->name && is_about_threads(path->module) && !plan->in_runtime) {
		target->node =
			tree_child(builder->tree, site_of(builder, index, parent), plan->frame);
		target->path_role = path->module;
		target->call_role = call_role_of_wait(path->module);
		target->sleep_node = sleep_in(builder->tree, target->node, path->module);
		target->task_node = enclosing_task(builder->tree, target->node);
	} else if (plan->frame) {
		const char *name = frame_name(builder, plan->frame);
		target->node = tree_child(builder->tree, parent, plan->frame);
		target->call_role = mpi_call_role(name);
		thread->finalized |= target->call_role == CALL_FINALIZE;
		thread->aborted |= strcmp(name, "MPI_Abort") == 0;
	} else {
		target->node = add_nodes(builder, path, parent);
	}
	target->is_code = !path->name;
	if (path->name && path->module == PATH_UNSEEN) {
		target->sample_role = SAMPLE_REMAINDER;
		return;
	}
	builder->facts->samples += path->samples;
	if (plan->broken)
		builder->facts->broken_samples += path->samples;
	else if (plan->guessed)
		builder->facts->guessed_samples += path->samples;
}

static void place_paths(struct builder *builder, struct thread *thread)
{
	struct path *paths = thread->paths.items;
	size_t count = thread->paths.count;

	plan_paths(builder, thread);
	vector_each(path, &thread->paths)
		path->is_used_itself = path->used;
	for (size_t i = count; i-- > FIRST_RECORDED_PATH;)
		paths[builder->plans.items[i].shown_parent].used |= paths[i].used;
	thread->targets = allocate(thread->target_count = count, sizeof *thread->targets);
	for (size_t i = LOST_PATH; i < count; i++)
		if (paths[i].used)
			place_path(builder, thread, i);
		else /* in case an event named it before it was defined */
			thread->targets[i] = thread->targets[LOST_PATH];
	routines_add(&builder->routines, thread);
	vector_release(&thread->paths);
}

/* Only paths that events name, and those above them, are worth looking up. */
static void announce_sites(struct code *code, struct thread *thread)
{
	struct path *paths = thread->paths.items;

	for (size_t i = thread->paths.count; i-- > FIRST_RECORDED_PATH;) {
		paths[i].needed |= paths[i].used;
		paths[paths[i].parent].needed |= paths[i].needed;
		if (paths[i].needed && !paths[i].name)
			code_add_site(code, thread->process, &paths[i]);
	}
}

static node_id place_unsampled_time(struct builder *builder, const struct thread *thread)
{
	if (!thread->targets[thread->routine].node || !thread->has_unplaced_time)
		return tree_child(builder->tree, ROOT_NODE, marker(builder->tree, "<not sampled>"));
	return routines_draw(&builder->routines, thread->targets[thread->routine].node);
}

/* The paths about regions have no frame of their own, and so may end up at the root. */
static void provide_for_lost_places(struct tree *tree, struct thread *thread)
{
	for (size_t i = FIRST_RECORDED_PATH; i < thread->target_count; i++)
		if (thread->targets[i].is_place && !thread->targets[i].node)
			thread->targets[LOST_PATH].node =
				tree_child(tree, ROOT_NODE, marker(tree, LOST_MARKER));
}

static void builder_release(struct builder *builder)
{
	code_release(&builder->code);
	routines_release(&builder->routines);
	region_paths_release(&builder->regions);
	vector_release(&builder->plans);
}

struct error *build_tree(struct experiment *experiment)
{
	struct result *result = experiment->result;
	scoped(builder_release) struct builder builder = { .tree = &result->tree,
							   .facts = &result->facts };

	code_init(&builder.code, experiment);
	vector_each(thread, &experiment->threads) {
		region_paths_announce(*thread);
		announce_sites(&builder.code, *thread);
		region_paths_prepare(&builder.regions, &builder.code, *thread);
	}
	code_resolve(&builder.code);
	warn_of_stripped_binaries(&builder.code);
	vector_each(thread, &experiment->threads) {
		place_paths(&builder, *thread);
		if (result->tree.nodes.count > NODE_LIMIT)
			return too_many("call paths", NODE_LIMIT);
	}
	vector_each(thread, &experiment->threads)
		(*thread)->unsampled_node = place_unsampled_time(&builder, *thread);
	if (builder.regions.are_present)
		fold_regions_into_tree(experiment);
	vector_each(thread, &experiment->threads)
		provide_for_lost_places(&result->tree, *thread);
	if (builder.has_static_openmp)
		result_warn(result,
			    "GCC's OpenMP runtime is linked statically, so it was sampled but "
			    "not recorded: its waits are missing, and count as work.");
	return NULL;
}
