/* Instrumented functions, named regions and the program's own metrics. */
#pragma once

#include "import/native/events/event_stream.h"
#include "import/native/tree/code.h"

static inline bool is_about_regions(uint32_t path_role)
{
	return path_role >= PATH_FUNCTION && path_role <= PATH_METRIC;
}

/* In tree/region_paths.c. All zero is empty. */
struct region_paths {
	VECTOR(struct recorded_filter) filters;
	struct map filter_indices; /* (hash of its rules, module) -> index, plus 1 */
	struct map verdicts;	   /* (module, site) of a function -> enum verdict */
	struct map listed_frames;  /* (frame, 0): those in the result's table of regions */
	bool are_present;
};

/* Has the functions of a thread looked up. Call it before its sites are announced. */
void region_paths_announce(struct thread *thread);

/* Call it for each thread once the sites are announced, and before they are resolved. */
void region_paths_prepare(struct region_paths *regions, struct code *code, struct thread *thread);

/* Gives a named path its target, below `parent`. `frame` bears the path's name. */
void region_path_place(struct region_paths *regions, const struct code *code, struct thread *thread,
		       size_t index, node_id parent, frame_id frame);

/* Warns of binaries whose instrumented functions have no names, once the sites are resolved. */
void warn_of_stripped_binaries(const struct code *code);

void region_paths_release(struct region_paths *regions);

/*
 * In tree/region_tree.c. Below a named region, recorded stacks start over. This puts the region
 * under the code that holds all of it, and leaves below it only what is not above it.
 */
void fold_regions_into_tree(struct experiment *experiment);

/* The node, or the place from which the program called the API that it lies in. */
node_id outside_api(const struct tree *tree, node_id node);

/* In region_sums.c. Adds the visits and metrics to the result, once there are locations. */
void add_region_sums(struct experiment *experiment);

/* In events/regions.c. */
void emit_region_time(struct event_stream *stream, const uint64_t *field);
void emit_region_step(struct event_stream *stream, const struct path_target *step);
void leave_regions(struct event_stream *stream);

/* A function's few instructions outside its hooks are timed as its caller's, so their samples are
 * too. */
node_id timed_node(const struct event_stream *stream, const struct path_target *place);
