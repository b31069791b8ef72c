#include "import/otf2/places.h"

#include <string.h>

#include "import/mpi_names.h"
#include "model/device_model.h"

void places_init(struct places *places, const struct definitions *definitions)
{
	*places = (struct places){ definitions };
	vector_extend(&places->all, 1);
}

void places_close(struct places *places)
{
	map_release(&places->children);
	map_release(&places->contexts);
}

void places_release(struct places *places)
{
	places_close(places);
	vector_release(&places->all);
}

static bool is_task(const struct definitions *definitions, OTF2_RegionRef reference)
{
	const struct region_definition *region = definition(&definitions->regions, reference);
	return region && (region->role == OTF2_REGION_ROLE_TASK ||
			  region->role == OTF2_REGION_ROLE_TASK_UNTIED);
}

place_id places_add(struct places *places, place_id parent, enum place_kind kind,
		    uint32_t reference)
{
	place_id home = parent, id;

	if (kind == PLACE_REGION && is_task(places->definitions, reference))
		home = places_child(places, places->program, PLACE_MARKER, MARKER_TASKS);
	if (home == parent) {
		id = places->all.count;
		vector_push(&places->all, (struct place){ parent, kind, reference });
	} else {
		id = places_child(places, home, kind, reference);
	}
	*map_slot(&places->children, map_pair(kind, parent), reference) = id;
	return id;
}

static place_id line_below(struct places *places, place_id region,
			   const struct context_definition *context)
{
	const struct position_definition *position =
		context ? definition(&places->definitions->positions, context->position) : NULL;

	if (!position || !position->line)
		return region;
	return places_child(places, region, PLACE_POSITION, context->position);
}

place_id places_context(struct places *places, place_id base, OTF2_CallingContextRef context)
{
	scoped(vector_release) VECTOR(OTF2_CallingContextRef) unplaced = { 0 };
	const struct context_definition *step;
	const uint64_t *known;

	while (!(known = map_find(&places->contexts, base, context)) &&
	       (step = definition(&places->definitions->contexts, context))) {
		vector_push(&unplaced, context);
		context = step->parent;
	}

	place_id place = known ? *known : base;
	if (!known && !unplaced.count)
		return places_child(places, base, PLACE_MARKER, MARKER_NO_REGION);
	while (unplaced.count) {
		place = line_below(places, place,
				   definition(&places->definitions->contexts, context));
		context = unplaced.items[--unplaced.count];
		step = definition(&places->definitions->contexts, context);
		place = places_child(places, place, PLACE_REGION, step->region);
		*map_slot(&places->contexts, base, context) = place;
	}
	return place;
}

place_id places_context_line(struct places *places, place_id base, OTF2_CallingContextRef context)
{
	return line_below(places, places_context(places, base, context),
			  definition(&places->definitions->contexts, context));
}

/* The program's own statements run in these constructs, not the runtime. */
static bool is_openmp_body(OTF2_RegionRole role)
{
	return role == OTF2_REGION_ROLE_PARALLEL || role == OTF2_REGION_ROLE_LOOP ||
	       role == OTF2_REGION_ROLE_SECTION || role == OTF2_REGION_ROLE_WORKSHARE ||
	       role == OTF2_REGION_ROLE_MASTER || role == OTF2_REGION_ROLE_SINGLE_SBLOCK ||
	       role == OTF2_REGION_ROLE_CRITICAL_SBLOCK ||
	       role == OTF2_REGION_ROLE_ORDERED_SBLOCK || role == OTF2_REGION_ROLE_TASK ||
	       role == OTF2_REGION_ROLE_TASK_UNTIED;
}

/* Of a region of an accelerator's paradigm. */
static bool is_kernel(const struct region_definition *region)
{
	enum {
		ROLE_KERNEL = 40 /* since OTF2 3.1; kernels were functions before */
	};

	return region->role == OTF2_REGION_ROLE_FUNCTION || region->role == ROLE_KERNEL;
}

enum device_model region_device_model(const struct definitions *all,
				      const struct region_definition *region)
{
	switch (region->paradigm) {
	case OTF2_PARADIGM_CUDA:
		return MODEL_CUDA;
	case OTF2_PARADIGM_HIP:
		return MODEL_HIP;
	case OTF2_PARADIGM_OPENCL:
		return MODEL_OPENCL;
	case OTF2_PARADIGM_OPENACC:
		return MODEL_OPENACC;
	default:
		return strncmp(definitions_text(all, region->name), "!$omp target",
			       strlen("!$omp target"))
			       ? NO_DEVICE_MODEL
			       : MODEL_OPENMP_TARGET;
	}
}

bool region_awaits_target(const struct definitions *all, const struct region_definition *region,
			  const struct region_definition *parent)
{
	return region && parent && region->role == OTF2_REGION_ROLE_IMPLICIT_BARRIER &&
	       region_device_model(all, parent) == MODEL_OPENMP_TARGET;
}

enum paradigm region_paradigm(const struct definitions *all, const struct region_definition *region)
{
	if (region_device_model(all, region) != NO_DEVICE_MODEL)
		return is_kernel(region) ? PARADIGM_GPU_WORK : PARADIGM_GPU_CALL;
	switch (region->paradigm) {
	case OTF2_PARADIGM_MPI:
		return PARADIGM_MPI;
	case OTF2_PARADIGM_OPENMP:
		return is_openmp_body(region->role) ? PARADIGM_USER : PARADIGM_OPENMP;
	case OTF2_PARADIGM_PTHREAD:
		return PARADIGM_PTHREAD;
	default:
		return PARADIGM_USER;
	}
}

enum call_role region_call_role(const struct region_definition *region)
{
	if (!region || region->paradigm != OTF2_PARADIGM_OPENMP)
		return CALL_OTHER;
	switch (region->role) {
	case OTF2_REGION_ROLE_BARRIER:
		return CALL_TEAM_BARRIER;
	case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
		return CALL_IMPLICIT_BARRIER;
	case OTF2_REGION_ROLE_TASK_WAIT:
		return CALL_TASKWAIT;
	default:
		return CALL_OTHER;
	}
}

static struct frame region_frame(const struct definitions *all, struct tree *tree,
				 uint32_t reference)
{
	const struct region_definition *region = definition(&all->regions, reference);

	if (!region)
		return (struct frame){ tree_string(tree, "<undefined region>"),
				       .kind = FRAME_MARKER };

	struct frame frame = { .line = region->line == OTF2_UNDEFINED_UINT32 ? 0 : region->line,
			       .kind = FRAME_FUNCTION,
			       .paradigm = region_paradigm(all, region) };
	const char *name = definitions_text(all, region->name);
	frame.name = tree_string(tree, *name ? name : "<unnamed region>");
	if (frame.paradigm == PARADIGM_USER || frame.line) /* else the "file" is a word like MPI */
		frame.file = tree_string(tree, definitions_text(all, region->file));
	if (region_device_model(all, region) != NO_DEVICE_MODEL)
		frame.module = device_model_module(tree, region_device_model(all, region));
	return frame;
}

static struct frame copy_frame(struct tree *tree, const struct place *place)
{
	const char *name = place->kind == PLACE_COPY_IN ? "<copy to device>" : "<copy from device>";
	struct frame frame = { tree_string(tree, name), .kind = FRAME_FUNCTION,
			       .paradigm = PARADIGM_GPU_WORK };

	frame.module = device_model_module(tree, place->reference);
	return frame;
}

static struct frame position_frame(const struct definitions *all, struct tree *tree,
				   uint32_t reference)
{
	const struct position_definition *position = definition(&all->positions, reference);
	const char *file = definitions_text(all, position->file);
	scoped(free_pointer) char *name = text_format("%s:%u", basename(file), position->line);
	struct frame frame = { tree_string(tree, name), .line = position->line,
			       .kind = FRAME_LINE };

	frame.file = tree_string(tree, file);
	return frame;
}

static struct frame make_frame(const struct definitions *all, struct tree *tree,
			       const struct place *place)
{
	static const char *const markers[] = {
		[MARKER_THREADS] = "THREADS",
		[MARKER_TASKS] = TASKS_MARKER,
		[MARKER_NO_REGION] = "<no region>",
	};

	switch (place->kind) {
	case PLACE_REGION:
	case PLACE_TASK_STUB:
		return region_frame(all, tree, place->reference);
	case PLACE_COPY_IN:
	case PLACE_COPY_OUT:
		return copy_frame(tree, place);
	case PLACE_POSITION:
		return position_frame(all, tree, place->reference);
	case PLACE_PROGRAM: {
		const char *name = basename(definitions_text(all, place->reference));
		return (struct frame){ tree_string(tree, *name ? name : "<program>"),
				       .kind = FRAME_FUNCTION };
	}
	default:
		return (struct frame){ tree_string(tree, markers[place->reference]),
				       .kind = FRAME_MARKER };
	}
}

struct tape_place *places_publish(const struct places *places, struct tree *tree,
				  struct map *frames)
{
	struct tape_place *published = allocate(places->all.count, sizeof *published);

	for (size_t i = 1; i < places->all.count; i++) {
		const struct place *place = &places->all.items[i];
		uint64_t *role_and_frame = map_slot(frames, place->kind, place->reference);

		if (!*role_and_frame) {
			struct frame frame = make_frame(places->definitions, tree, place);
			enum call_role role =
				frame.paradigm == PARADIGM_OPENMP
					? region_call_role(definition(&places->definitions->regions,
								      place->reference))
					: mpi_call_role(tree_text(tree, frame.name));
			*role_and_frame = map_pair(role, tree_frame(tree, frame));
		}
		published[i].node =
			tree_child(tree, published[place->parent].node, (frame_id)*role_and_frame);
		published[i].call_role = *role_and_frame >> 32;
		if (node_frame(tree, published[place->parent].node)->paradigm ==
			    PARADIGM_GPU_CALL &&
		    published[i].call_role == CALL_IMPLICIT_BARRIER)
			published[i].call_role = CALL_OTHER; /* it waits for a device, not a team */
	}
	return published;
}
