/* An OTF2 archive being written. import/otf2/exact.h says how records and numbers are chosen. */
#pragma once

#include "export/writer.h"
#include "import/otf2/exact.h"

/* Threads of one rank: those of an OpenMP team, with the master first, or all that were created. */
struct team {
	bool is_openmp;
	VECTOR(uint64_t) members; /* locations */
};

/* What the events have used, and the definitions must therefore hold. */
struct archive {
	struct trace *trace;
	const struct result *result;
	OTF2_Archive *handle;
	VECTOR(uint64_t) event_counts; /* by location, then by stand-in */
	VECTOR(uint32_t) absent_ranks; /* each has a stand-in: a location without events */
	uint64_t last_ticks, samples, sampled_ns;
	OTF2_RegionRole *region_roles; /* by frame: what its events have shown it to be, or 0 */
	VECTOR(group_id) windows;
	VECTOR(struct team) teams; /* their communicators follow the trace's groups */
};

/* An error of the library's is kept for the end. */
void write_events(struct archive *archive);
void write_definitions(struct archive *archive, OTF2_GlobalDefWriter *file);

/* The groups of each communicator follow three that list locations. Each has room for two. */
static inline OTF2_GroupRef group_reference(OTF2_CommRef communicator)
{
	return 3 + 2 * communicator;
}

/* A line is a position in its function's context, not a region. */
static inline bool is_position(const struct tree *tree, node_id node)
{
	const struct frame *frame = node_frame(tree, node);
	node_id parent = node_parent(tree, node);

	return frame->kind == FRAME_LINE && parent && node_frame(tree, parent)->kind != FRAME_LINE;
}

/* The node of the region that a context is in. */
static inline node_id region_node(const struct tree *tree, node_id node)
{
	return is_position(tree, node) ? node_parent(tree, node) : node;
}
